"""Write a bag that survives a crash, and finalize it afterwards.

An open bag is plain MCAP records, one after another, so all that reached the disk can be read.
Finalizing rewrites it compressed and indexed, and adds rosbag2's metadata.yaml. It is the same step
after an orderly split and after a crash.
"""

import fcntl
import io
import os
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from mcap.writer import MCAP0_MAGIC, Writer
from ruamel.yaml import YAML

from rssi_common.storage import drafts_in, replacing, sync_folder, write_atomic
from rssi_records.bags.mcap_file import FORMAT, VERSION, McapFile
from rssi_records.bags.messages import Attachment, BagMessage, TopicInfo

BAGS = 'bags'  # in a data folder
METADATA = 'metadata.yaml'
DAMAGED = '.damaged'  # the suffix of a file that is kept because part of it could not be read
# The newest version that Humble reads. Later releases read it too.
_METADATA_VERSION = 5
_CHUNK_BYTES = 2**18
# Finalizing offers the interpreter to other threads this often. Else each of a node's calls into
# DDS would wait 5 ms to get it back.
_MESSAGES_PER_TURN = 16


def mcap_of(bag: Path) -> Path:
    """Return the one storage file in a bag of ours."""
    return bag / f'{bag.name}.mcap'


class McapWriter:
    """An MCAP writer with our conventions: the ros2 profile, our version, and embedded schemas."""

    def __init__(self, file: BinaryIO, chunked: bool) -> None:
        self.counts: Counter[TopicInfo] = Counter()
        self._ids: dict[TopicInfo, int] = {}
        self._writer = Writer(file, chunk_size=_CHUNK_BYTES, use_chunking=chunked)
        self._writer.start(profile='ros2')
        self._writer.add_metadata(FORMAT, {'version': str(VERSION)})

    def write(self, item: BagMessage | Attachment) -> None:
        if isinstance(item, Attachment):
            # Without this, the attachment would overtake the chunk in hand.
            self._writer.flush()  # type: ignore[no-untyped-call]
            self._writer.add_attachment(0, item.log_ns, item.name, '', item.data)
            return
        channel = item.channel
        if channel not in self._ids:
            schema = self._writer.register_schema(
                channel.type, 'ros2msg', channel.definition.encode()
            )
            self._ids[channel] = self._writer.register_channel(
                channel.topic, 'cdr', schema, {'offered_qos_profiles': channel.qos}
            )
        self.counts[channel] += 1
        self._writer.add_message(self._ids[channel], item.log_ns, item.data, item.log_ns)

    def finish(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]


class OpenBag:
    """A new bag, for its owner alone. Its file is locked until `close` or the process's end."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(mode=0o700)
        self._file = open(mcap_of(folder), 'xb', opener=partial(os.open, mode=0o600))  # noqa: SIM115
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self.write = McapWriter(self._file, chunked=False).write

    def flush(self) -> None:
        """Hand everything to the kernel, which keeps it even if this process is killed."""
        self._file.flush()

    def close(self) -> None:
        with suppress(OSError):  # only what a failed `write` or `flush` has already reported
            self._file.close()


def sync(bag: Path) -> None:
    """Make what has been flushed to an open bag survive a power cut."""
    with open(mcap_of(bag), 'rb') as file:
        os.fdatasync(file.fileno())
    sync_folder(bag)
    sync_folder(bag.parent)


def is_finalized(bag: Path) -> bool:
    """Tell whether other tools can open this bag."""
    if not (bag / METADATA).exists():
        return False
    with open(mcap_of(bag), 'rb') as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(MCAP0_MAGIC)))
        return file.tell() > 0 and file.read() == MCAP0_MAGIC


def finalize(bag: Path) -> int:
    """Make a bag of every whole record in a closed or crashed one. Returns how many messages.

    Raises BlockingIOError if it is still open.
    """
    path = mcap_of(bag)
    source = McapFile(path)
    spans = []
    with open(path, 'rb') as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for draft in drafts_in(bag):
            draft.unlink()
        (bag / METADATA).unlink(missing_ok=True)
        with replacing(path, private=True) as file:
            writer = McapWriter(file, chunked=True)
            for part in source:
                if isinstance(part, Attachment):
                    writer.write(part)
                elif part:
                    spans += [int(part.log_ns.min()), int(part.log_ns.max())]
                    for number, message in enumerate(part):
                        writer.write(message)
                        if number % _MESSAGES_PER_TURN == 0:
                            time.sleep(0)
            writer.finish()
            if source.damaged:  # an expert may get more out of it
                with suppress(FileExistsError):
                    os.link(path, path.with_suffix(DAMAGED))
    metadata = _metadata(path.name, writer.counts, min(spans, default=0), max(spans, default=0))
    write_atomic(bag / METADATA, metadata, private=True)
    return writer.counts.total()


def _metadata(name: str, counts: Counter[TopicInfo], start_ns: int, end_ns: int) -> bytes:
    extent = {
        'starting_time': {'nanoseconds_since_epoch': start_ns},
        'duration': {'nanoseconds': end_ns - start_ns},
        'message_count': counts.total(),
    }
    topics = [
        {
            'topic_metadata': {
                'name': channel.topic,
                'type': channel.type,
                'serialization_format': 'cdr',
                'offered_qos_profiles': channel.qos,
            },
            'message_count': count,
        }
        for channel, count in counts.items()
    ]
    information = {
        'version': _METADATA_VERSION,
        'storage_identifier': 'mcap',
        **extent,
        'topics_with_message_count': topics,
        'compression_format': '',
        'compression_mode': '',
        'relative_file_paths': [name],
        'files': [{'path': name, **extent}],
    }
    yaml = YAML()
    yaml.representer.ignore_aliases = lambda _: True
    text = io.BytesIO()
    yaml.dump({'rosbag2_bagfile_information': information}, text)
    return text.getvalue()
