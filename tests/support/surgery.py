"""Changing single fields of a file with 8-byte offsets and lengths."""
import re
import struct

MASK = 0xffffffff


def lookup3(data):
    """The checksum of the format's metadata."""
    def rotate(x, bits):
        return (x << bits | x >> 32 - bits) & MASK

    state = [(0xdeadbeef + len(data)) & MASK] * 3
    blocks = list(struct.iter_unpack("<3I", bytes(data) + bytes(-len(data) % 12)))
    for number, words in enumerate(blocks, 1):
        state = [(x + word) & MASK for x, word in zip(state, words)]
        for step, bits in enumerate((4, 6, 8, 16, 19, 4) if number < len(blocks) else ()):
            x, y, z = step % 3, (step + 2) % 3, (step + 1) % 3
            state[x] = (state[x] - state[y] & MASK) ^ rotate(state[y], bits)
            state[y] = state[y] + state[z] & MASK
    for step, bits in enumerate((14, 11, 25, 16, 4, 14, 24)):
        x, y = (step + 2) % 3, (step + 1) % 3
        state[x] = (state[x] ^ state[y]) - rotate(state[y], bits) & MASK
    return state[2]


class Patient:
    """The bytes of a file. `save` writes them elsewhere."""

    def __init__(self, path):
        self.data = bytearray(path.read_bytes())

    def find(self, signature):
        """Every place where the bytes occur; there must be one."""
        places = [match.start() for match in re.finditer(re.escape(signature), self.data)]
        assert places, signature
        return places

    def get(self, at, width=8):
        return int.from_bytes(self.data[at:at + width], "little")

    def put(self, at, value, width=8):
        self.data[at:at + width] = value.to_bytes(width, "little")
        return self

    def flip(self, at):
        self.data[at] ^= 0x10
        return self

    def cut(self, size):
        del self.data[size:]
        return self

    def put_sealed(self, block, at, value, width=8):
        """Change a field of a block that ends in a checksum, and renew that."""
        end = next(end for end in range(at + width, len(self.data))
                   if lookup3(self.data[block:end]) == self.get(end, 4))
        self.put(at, value, width)
        return self.put(end, lookup3(self.data[block:end]), 4)

    def save(self, path):
        path.write_bytes(self.data)
        return path
