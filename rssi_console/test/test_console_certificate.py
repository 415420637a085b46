"""The certificate that the console makes for itself, and what `doctor` says of it."""

import hashlib
import ssl
from dataclasses import replace

import pytest
from cryptography import x509

from rssi_common.errors import UserError
from rssi_common.storage import write_atomic
from rssi_common.vehicle import load_vehicle
from rssi_console.web.certificate import FILE_NAME, self_signed_certificate, stored_certificate
from rssi_console.web.settings import ConsoleSettings
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle

ON_WIFI = ConsoleSettings(host='10.42.0.1')


@pytest.fixture
def vehicle(tmp_path):
    return load_vehicle(write_vehicle(tmp_path, ['ap1'], 1, DEMO_MODEL))


@pytest.fixture
def made(vehicle):
    certificate = self_signed_certificate(vehicle, ON_WIFI)
    write_atomic(vehicle.keys_path / FILE_NAME, certificate.pem, private=True)
    return certificate


def test_only_a_console_on_loopback_may_do_without_https():
    assert not ConsoleSettings().https
    assert all(ConsoleSettings(host=host).https for host in ('10.42.0.1', '0.0.0.0', '::'))


def test_it_is_kept_with_the_same_fingerprint(vehicle, made):
    public = made.pem.decode().partition('-----BEGIN PRIVATE')[0]
    digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(public)).digest().hex(':').upper()
    assert stored_certificate(vehicle, ON_WIFI).fingerprint == digest


@pytest.mark.filterwarnings('ignore:Properties that return a naïve')
def test_it_is_valid_whatever_the_clock_said(made):
    parsed = x509.load_pem_x509_certificate(made.pem)
    assert (parsed.not_valid_before.year, parsed.not_valid_after.year) == (1970, 9999)


@pytest.mark.parametrize(
    'change', [{'host': '10.42.0.9'}, {'host': '::'}, {'names': 'cab.example'}]
)
def test_a_new_address_or_name_needs_a_new_one(vehicle, made, change):
    settings = replace(ON_WIFI, **change)
    assert stored_certificate(vehicle, settings) is None
    write_atomic(vehicle.keys_path / FILE_NAME, self_signed_certificate(vehicle, settings).pem)
    assert stored_certificate(vehicle, settings)


@pytest.mark.parametrize('kept_bytes', [0, 200, -60])
def test_a_damaged_one_is_replaced_but_the_installer_s_is_named(vehicle, made, kept_bytes):
    (vehicle.keys_path / FILE_NAME).write_bytes(made.pem[:kept_bytes])
    assert stored_certificate(vehicle, ON_WIFI) is None
    named = replace(ON_WIFI, certificate=str(vehicle.keys_path / FILE_NAME))
    with pytest.raises(UserError, match='holds no certificate'):
        stored_certificate(vehicle, named)


def test_one_that_others_can_read_is_replaced(vehicle, made):
    (vehicle.keys_path / FILE_NAME).chmod(0o644)
    assert stored_certificate(vehicle, ON_WIFI) is None
