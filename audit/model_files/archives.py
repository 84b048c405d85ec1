"""Bytes of a model's zip archive that its loader never reads."""

import struct
from collections.abc import Callable, Iterator
from io import BytesIO
from zipfile import ZipFile

_HEADER, _ENTRY, _END = 30, 46, 22
_DESCRIPTOR = 24
"""The longest record of sizes that may follow a member."""
_ZIP64_END = 76
_LONGEST_FIELD = 96
"""Of a member's extra field, which holds sizes, times, or torch's padding."""


def unread(content: bytes, is_read: Callable[[str], bool]) -> Iterator[bytes]:
    """Other members, comments, and whatever lies before, between or after the members."""
    with ZipFile(BytesIO(content)) as archive:
        members, position = archive.infolist(), 0
        for member in sorted(members, key=lambda each: each.header_offset):
            if member.header_offset - position > (_DESCRIPTOR if position else 0):
                yield content[position : member.header_offset]
            name, field = struct.unpack_from("<HH", content, member.header_offset + _HEADER - 4)
            start = member.header_offset + _HEADER + name
            position = start + field + member.compress_size
            if member.comment or max(field, len(member.extra)) > _LONGEST_FIELD:
                yield member.comment + member.extra + content[start : start + field]
            if not is_read(member.filename) or archive.getinfo(member.filename) is not member:
                # As it is stored: a member that nobody reads may unpack to any size.
                yield content[start - name : position]
        directory = sum(_ENTRY + len(m.filename.encode()) + len(m.extra) for m in members)
        is_too_long = len(content) - position > _DESCRIPTOR + directory + _ZIP64_END + _END
        if is_too_long or content[-_END:][:4] != b"PK\5\6":
            yield content[position:]
