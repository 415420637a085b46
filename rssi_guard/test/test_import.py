import io
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rssi_common.errors import UserError
from rssi_common.readings import read_readings
from rssi_guard.cli import main
from rssi_guard.importing import spool
from rssi_guard.importing.convert import convert
from rssi_guard.importing.state import ImportOptions

AT = """ready
AT+CWLAP
+CWLAP:(3,"A1",-47,"02:00:00:00:00:01",6,-1,-1,4,4,7,0)
+CWLAP:(3,"A2",-60,"02:00:00:00:00:02",6)

OK
WIFI DISCONNECT
AT+CWLAP
busy p...
+CWLAP:3,"A2",-61,"02:00:00:00:00:02",6

OK
"""
ARDUINO = f"""Setup done
Scan start
Scan done
2 networks found
Nr | SSID                             | RSSI | CH | Encryption
 1 | {'A1':32} |  -47 |  6 | WPA2
 2 | {'A2':32} |  -60 | 11 | open

Scan start
Scan done
1 networks found
 1 | {'A2':32} |  -61 |  6 | WPA+WPA2
"""
OLD_ARDUINO = 'scan done\n1: A1 (-47)*\n2: A2 (-60) \n\n1: A2 (-61)*\n'
PLAIN = '-47,-60\n-200,-61\n'
LOGS = {
    'at': AT,
    'at without echo or ok': ''.join(
        f'+CWLAP:("A{n}",{dbm})\n' for n, dbm in [(1, -47), (2, -60), (2, -61)]
    ),
    'arduino': ARDUINO,
    'old arduino': OLD_ARDUINO,
    'labelled': 'SSID: A1, RSSI: -47 dBm\nSSID: A2, RSSI: -60 dBm\nSSID: A2, RSSI: -61 dBm\n',
    'pairs': 'A1:-47, A2:-60\nA1=-200 A2=-61\n',
    'plain': PLAIN,
}
TWO_ROUNDS = [['-47', '-60'], ['', '-61']]


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Import files through the command, and return its rows or its error message."""
    monkeypatch.chdir(tmp_path)

    def run(content, *options):
        Path('in.txt').write_bytes(content.encode() if isinstance(content, str) else content)
        code = main(['import', 'in.txt', *options])
        out, err = capfd.readouterr()
        return out.splitlines() if code == 0 else err

    return run


@pytest.fixture(scope='module')
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp('import') / 'in.txt'


def converted(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    convert([(path, '')], out := io.BytesIO(), ImportOptions())
    return out.getvalue().decode()


def cells(lines):
    return [line.split(',')[3:] for line in lines[1:]]


def netassist(packets, sender='192.0.2.7'):
    header = '[2024-01-01 10:00:{:06.3f}]# RECV ASCII FROM {} :5000>\r\n{}\r\n'
    return ''.join(header.format(i / 2, sender, packet) for i, packet in enumerate(packets))


@pytest.mark.parametrize('encoding', ['utf-8', 'utf-16'])
@pytest.mark.parametrize('kind', LOGS)
def test_each_kind_of_log_gives_its_rounds(run, kind, encoding):
    lines = run(LOGS[kind].replace('\n', '\r\n').encode(encoding), '--region', 'Interior')
    assert lines[0].endswith(',ap1,ap2' if kind == 'plain' else ',A1,A2')
    assert lines[1:] == [',in,interior,-47,-60', ',in,interior,,-61']


@pytest.mark.slow
@given(st.sampled_from(['at', 'arduino', 'old arduino', 'plain']), st.data())
def test_netassist_headers_may_fall_anywhere(scratch, kind, data):
    log = LOGS[kind] * 3
    cuts = sorted(data.draw(st.sets(st.sampled_from(range(1, len(log))), max_size=5)))
    packets = [log[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    assert cells(converted(scratch, netassist(packets)).splitlines()) == TWO_ROUNDS * 3


def test_netassist_gives_times_and_keeps_senders_apart(run):
    log = (
        '[2024-01-01 23:59:58.000]# Client 192.0.2.7:5000 gets online.\n\n'
        '[2024-01-01 23:59:59.000]# RECV ASCII FROM 192.0.2.7 :5000>\n-47,-6\n'
        '[2024-01-01 23:59:59.100]# RECV ASCII/8 from 192.0.2.8 :5000 <<<\n-70,-71\n\n'
        '[2024-01-01 23:59:59.200]# SEND ASCII>\n-11,-12\n'
        '[2024-01-01 23:59:59.300]# RECV ASCII FROM 192.0.2.7 :5000>\n0\n'
        f'[2024-01-02 00:00:01.500]# RECV HEX FROM 192.0.2.7 :5001>\n{b"-48,-61".hex(" ")} 0D 0A\n'
    )
    assert run(log)[1:] == ['0.0,in,,-47,-60', '2.5,in,,-48,-61', '0.1,192.0.2.8,,-70,-71']


def test_a_log_gets_times_from_its_stamps_or_on_request(run):
    stamped = '23:59:59.500 -> 1: A1 (-47)*\n00:00:02.000 -> 1: A1 (-48)*\n'
    assert run(stamped)[1:] == ['0.0,in,,-47', '2.5,in,,-48']
    with_a_gap = '1: A1 (-47)*\nno networks found\n1: A1 (-48)*\n'
    assert run(with_a_gap, '--round-s', '2.4')[1:] == ['0.0,in,,-47', '2.4,in,,', '4.8,in,,-48']


@pytest.mark.parametrize(
    'stamps',
    [
        ('9:59:55.120 -> ', '10:0:00.120 -> '),
        ('14:05:00:120 -> ', '14:05:05:120 -> '),
        ('[Sat Jan 02 23:59:57.120 2027] ', '[Sun Jan 03 00:00:02.120 2027] '),
        ('[02.01.2027 14:05:00] ', '[02.01.2027 14:05:05] '),
        ('11:59:58 AM > ', '12:00:03 PM > '),
    ],
)
def test_the_stamps_of_serial_monitors_give_times(run, stamps):
    log = '{}1: A1 (-47)*\n{}1: A1 (-48)*\n'.format(*stamps)
    assert run(log)[1:] == ['0.0,in,,-47', '5.0,in,,-48']


def test_an_anchor_without_a_reading_keeps_its_turn(run):
    log = ''.join(f'Door L: {dbm}\nDoor R: -5{n}\n' for n, dbm in enumerate([-47, 'n/a', 0, -48]))
    assert run(log)[0].endswith(',Door L,Door R')
    assert cells(run(log)) == [['-47', '-50'], ['', '-51'], ['', '-52'], ['-48', '-53']]


def test_no_part_of_a_doubtful_line_becomes_a_reading(run):
    assert cells(run('-47,-60\n900,-12\n-200,-61\n')) == TWO_ROUNDS
    assert cells(run(netassist(['-47,-60\n', '-11,-6 ', '1 \n', '-200,-61\n']))) == TWO_ROUNDS
    assert (
        cells(run('A:-47, B:-60, V:87\nA:0, B:-61\n', '--anchors=A,B', '--unheard=0')) == TWO_ROUNDS
    )


def test_every_line_is_accounted_for(scratch):
    scratch.write_text(AT + '+CWLAP:(3,"A1",-4')
    assert convert([(scratch, '')], io.BytesIO(), ImportOptions()).line_counts == [
        f'{scratch}: 3 lines with readings, 5 that begin or end a scan, '
        '2 of other text (the first is line 7), 1 left out.'
    ]


def test_chosen_columns_of_a_very_wide_table_are_read(run):
    table = ','.join(f'w{n}' for n in range(70)) + ',zone\n-47,100' + ',100' * 68 + ',rear\n'
    assert run(table, '--anchors', 'w0,w1', '--unheard', '100')[1:] == [',in #1,rear,-47,']


def test_damaged_lines_are_left_out_and_counted(run, caplog):
    lines = run(AT + '+CWLAP:(3,"A1",47)\n+CWLAP:(3,"A2",-62)\n+CWLAP:(3,"A1",-4')
    assert cells(lines) == [*TWO_ROUNDS, ['', '-62']]
    assert 'in.txt, line 13: a reading is positive' in caplog.text
    assert 'in.txt, line 15: the line is damaged' in caplog.text


BOOT = (
    b'\xfe\x00\x8c\xe3r\r\x92\n\xff\xc3\r\nets Jun  8 2016 00:22:57\r\n'
    b'rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\r\n'
)


@pytest.mark.parametrize('kind', LOGS)
def test_boot_bytes_that_are_not_text_are_left_out_and_counted(run, caplog, kind):
    assert cells(run(BOOT + LOGS[kind].encode() + BOOT + b'\xc3')) == TWO_ROUNDS
    assert 'line 1: the line is not UTF-8 text; left out 7 like this' in caplog.text


def test_readings_in_another_encoding_are_not_lost_in_silence(run, caplog):
    assert cells(run(('A1:-47\nA2:-60\nTür:-50\n' * 2).encode('cp1252'))) == [['-47', '-60']] * 2
    assert re.search('line 3: .* save the log as UTF-8: .* left out 2 like this', caplog.text)


def test_a_name_that_lost_its_start_is_no_anchor(run, caplog):
    lines = run('1:-40\nA2:-50\n' + 'A1:-41\nA2:-51\n' * 2)
    assert cells(lines) == [['', '-50'], ['-41', '-51'], ['-41', '-51']]
    assert 'line 1: the line is damaged' in caplog.text
    assert cells(run('ap1:-41, ap2:-51\n' * 2 + 'p1:-40, ap2:-50\n')) == [['-41', '-51']] * 2
    assert run('1:-41\n11:-51\n')[0].endswith(',1,11')
    assert run('door:-41\nside door:-51\n' * 2)[0].endswith(',door,side door')


def test_networks_that_share_a_name_do_not_cut_a_scan(run):
    scan = 'AT+CWLAP\n+CWLAP:("depot",-70)\n+CWLAP:("depot",-80)\n+CWLAP:("A1",-47)\nOK\n'
    assert cells(run('ready\n' + scan * 2)) == [['-47', '-70']] * 2


def test_any_network_name_survives_as_text(run):
    names = ['=cmd()', 'a\\"b\\,c', 'point', '#5', 'x | y', '\x1b[2J', '']
    log = ''.join(f'+CWLAP:(3,"{n}",-5{i},"02:00:00:00:00:0{i}",6)\n' for i, n in enumerate(names))
    run(log, '--out', 'out.csv')
    readings = read_readings('out.csv')
    heard = dict(zip(readings.rssi[0].tolist(), readings.anchors, strict=True))
    expected = ['=cmd()', 'a"b,c', 'anchor point', 'anchor #5', 'x | y', '\\x1b[2J']
    assert [heard[-50 - i] for i in range(7)] == [*expected, '02:00:00:00:00:06']
    assert "'=cmd()" in Path('out.csv').read_text()


def test_anchors_are_chosen_and_renamed_by_name_or_address(run):
    assert run(AT, '--anchors', 'sill=a2') == ['time_s,point,region,sill', ',in,,-60', ',in,,-61']
    twins = AT.replace('A2', 'A1')
    assert run(twins)[0].endswith(',A1 02:00:00:00:00:01,A1 02:00:00:00:00:02')
    assert cells(run(twins, '--anchors', 'x=02:00:00:00:00:02')) == [['-60'], ['-61']]
    assert 'give each anchor by its address' in run(twins, '--anchors', 'A1')
    assert "in.txt: the anchor 'A3' was never heard; found 'A1', 'A2'" in run(AT, '--anchors', 'A3')
    assert 'twice' in run(AT, '--anchors', 'x=A1,y=A1')


@pytest.mark.parametrize(
    'table',
    [
        'RSSI1,RSSI2,Label\n-47.5,-200,1\n-60,-61,2\n',
        'Table 2\nNo.;RSSI1 (dBm);RSSI2 (dBm);Region\n1;-47,5;-200;1\n2;-60;-61;2\n',
        '-47.5\t-200\t1\n-60\t-61\t2\n',
        'Survey\n  -47.5  -200  1.0\n  -60    -61   2.0\n',
        '1,-47.5,-200\n2,-60,-61\n',
    ],
)
def test_the_papers_table_gives_a_point_for_each_row(run, table):
    assert 'add --regions 1=interior,2=left' in run(table)
    assert 'the regions 2 are numbers' in run(table, '--regions', '1=interior')
    lines = run(table, '--regions', '1=interior,2=Rear')
    assert lines[1:] == [',in #1,interior,-47.5,', ',in #2,rear,-60,-61']


@pytest.mark.parametrize(
    'table',
    [
        'time,anchor,rssi\n0,a,-47\n0,b,-60\n2,b,-61\n',
        'RSSI;SSID;Timestamp\n-61;b;2,0\n-47;a;0,0\n-60;B;0,0\n',
        'time_ms,ap,dbm\n0,a,-47\n0,b,-60\n2000,b,-61\n',
        'time,anchor,rssi\n14:05:09,a,-47\n14:05:09,b,-60\n14:05:11,b,-61\n',
        'time,anchor,rssi\n-0.1,a,-47\n0,b,-60\n2,b,-61\n',
        'time,scan,anchor,rssi\n-9,1,a,-47\n0,1,b,-60\n2,2,b,-61\n',
        'time,a,b\n0,-47,-60\n2,,-61\n',
        'Wigle,1\nSSID,FirstSeen,RSSI\n'
        'a,2027-01-02 14:05:00,-47\nb,2027-01-02 14:05:00,-60\nb,2027-01-02 14:05:02,-61\n',
        'date,time,a,b\n2027-01-02,23:59:59,-47,-60\n2027-01-03,00:00:01,,-61\n',
    ],
)
def test_a_timed_table_gives_its_rounds(run, table):
    assert run(table)[1:] == ['0.0,in,,-47,-60', '2.0,in,,,-61']


def test_tags_in_one_table_do_not_mix(run):
    table = 'time,tag,zone,anchor,rssi\n0,t1,In,a,-40\n0,t2,rear,a,-70\n0,t1,In,b,-41\n'
    lines = run(table, '--regions', 'in=interior')
    assert lines[1:] == ['0.0,t1,interior,-40,-41', '0.0,t2,rear,-70,']


@pytest.mark.slow
@given(st.integers(0, 1000), st.booleans())
def test_a_long_table_in_any_order_sorts_on_disk(scratch, seed, staggered):
    rng = np.random.default_rng(seed)
    dbm = rng.integers(-90, -30, (2, 20, 3))
    rows = [
        f'{t + staggered * (a / 4 + rng.uniform(0, 0.02))},p{p},a{a},{dbm[p, t, a]}\n'
        for p, t, a in np.ndindex(dbm.shape)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, 'MAX_PART_READINGS', 31)
        text = converted(scratch, 'time,point,anchor,rssi\n' + ''.join(rng.permutation(rows)))
    lines = sorted(text.splitlines()[1:], key=lambda line: line.split(',')[1])
    assert np.array(cells(['', *lines]), int).tolist() == dbm.reshape(-1, 3).tolist()


def test_many_logs_make_one_survey(run):
    for folder in ('in', 'out'):
        Path(folder).mkdir()
        Path(folder, '1.log').write_text(OLD_ARDUINO)
    lines = run(AT, '--region', 'interior', 'in/1.log', '--region', 'rear', 'out/1.log')
    assert [line.split(',')[1:3] for line in lines[1::2]] == [
        ['in', ''],
        ['in/1', 'interior'],
        ['out/1', 'rear'],
    ]
    assert [line.split(',')[1] for line in run(AT * 2, '--split', '3')[3:]] == ['in #1', 'in #2']


@pytest.mark.parametrize(
    ('content', 'message'),
    [
        ('SSID: T1\nRSSI: -47\nSSID: T2\nRSSI: -52\n', 'line 1: each reading needs its anchor'),
        ('BSS 02:00(on wlan0)\n\tsignal: -47.00 dBm\n\tSSID: T1\n', 'each reading needs its'),
        ('Name: T1\nPegel: -47\nRauschen: -90\n' * 2, 'each reading needs its anchor'),
        ('T1\nPegel: -47\nT2\nPegel: -52\n', 'every reading has the same name'),
        ('time,device,rssi\n0,a,-47\n0,b,-50\n', "'rssi' is the name of a quantity"),
        ('mx:-12.5, my:-20.1\n', "'mx' is the name of a quantity"),
        ('MAGN;0.020;900.1;-12.5;-20.1\nWIFI;0.5;T1;-47\n', '2 of 2 lines with readings cannot'),
        ('GYRO;-0.1;-0.2;-0.3\n', 'they are not RSSI in dBm'),
        ('SSID: A1, CH: 6, RSSI: -47\n', 'found no readings'),
        ('tag1 A1:-47, A2:-50\n', 'found no readings'),
        ('-47,100,1\n-50,-52,2\n', "line 1: '-47,100,1' looks like a row"),
        ('time,a,b\n' + '1.7989E+12,-47,-50\n' * 2, 'line 2: .* has lost its last digits'),
        ('time,a,b\n' + '5,-47,-50\n' * 3, 'the times do not advance'),
        ('time,a,b\n0,-47,-50\n200,-47,-50\n', 'the rounds are 200 s apart'),
        ('14:05:09 -> -47,-50\n14:05:01 -> -47,-50\n', 'the time stamps go backwards'),
        ('ssid,rssi,wann\nb,-52,100\na,-48,105\n', "'wann' seems to say when"),
        ('region,a,b\nrear,-70,100\n', 'give it with --unheard'),
        (b'+CWLAP:("A1",-47)\n+CWLAP:("\xb0\xa1",-57)\n', 'line 2: the line is not UTF-8'),
        ('Tür: -47\nTür: -48\n'.encode('cp1252'), 'line 1: this is not UTF-8'),
        (b'time,a,b\n0,-47,-50\n1,\x9647,-50\n', 'line 3: this is not UTF-8'),
        pytest.param(
            b'time,a,b\n' + b'0,-47,-50\n' * 20_000 + b'\xff\n', 'line 20002: this is', id='late'
        ),
        ('', 'in.txt, line 1: found no readings'),
        ('Dear all,\nsee you.\n', 'in.txt, line 1: found no readings'),
        ('ready\n+CWLAP:(3,"A1",47)\n', 'in.txt, line 2: a reading is positive'),
        ('time,anchor,rssi\n0,a,47\n', "in.txt, line 2: '47' in column 'rssi' is positive"),
        ('time,anchor,rssi\n0,a,-47\n,b,-50\n', "line 3: an empty cell in column 'time'"),
        ('time,anchor,rssi\n0,,-47\n', "line 2: an empty cell in column 'anchor'"),
        (''.join(f'+CWLAP:("n{i}",-50)\n' for i in range(65)), 'choose 1 to 64 with --anchors'),
    ],
)
def test_a_bad_file_gets_a_message_and_writes_nothing(run, content, message):
    assert re.search(message, run(content, '--out', 'out.csv'))
    assert [path.name for path in Path().iterdir()] == ['in.txt']


def test_nothing_is_overwritten_unasked(run):
    Path('old.csv').write_text('kept')
    assert 'is an input' in run(AT, '--out', 'in.txt', '--force')
    assert 'exists' in run(AT, '--out', 'old.csv')
    assert Path('old.csv').read_text() == 'kept'
    run(AT, '--out', 'old.csv', '--force')
    assert read_readings('old.csv').anchors == ('A1', 'A2')


SAMPLES = [
    *LOGS.values(),
    netassist([AT[:40], AT[40:]]),
    'time,point,ssid,bssid,rssi\n0,p,a,x,-47\n0.1,p,b,y,-60\n2,q,b,y,-61\n',
    'a,b,region\n-47.5,-200,interior\n-60,-61,rear\n',
    '-47.5 -200 interior\n-60 -61 rear\n',
]


@pytest.mark.slow
@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=False))
def test_a_damaged_file_gives_a_readable_result_or_a_message(scratch, sample, random):
    data = sample.encode()
    for _ in range(random.randint(1, 4)):
        at, junk = random.randrange(len(data) + 1), random.choice(b',;"|\n\t -+:()#.09ex\0\xff')
        data = data[:at] + bytes([junk]) * random.randint(0, 2) + data[at + random.randint(0, 3) :]
    try:
        text = converted(scratch, data)
    except UserError as error:
        text, complaint = '', str(error)
    if text:
        scratch.write_text(text)
        assert len(read_readings(scratch, labelled=True).point) > 0
    else:
        assert complaint.startswith(str(scratch))
