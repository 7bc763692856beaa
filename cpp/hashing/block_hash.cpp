#include "hashing/block_hash.hpp"

#include <stdexcept>
#include <string>

namespace assocmem {

BlockHash::BlockHash(std::size_t size, std::size_t active, std::size_t blocks, std::uint64_t seed)
    : SparseHash(0, size, active, 5 + 2 * active), digest_(seed) {
    constexpr std::size_t lanes = BlockLayout::lanes;
    if (blocks == 0 || active % blocks != 0 || active / blocks > lanes) {
        throw std::invalid_argument("active must be from 1 to 8 times blocks (" +
                                    std::to_string(blocks) + "), got " + std::to_string(active));
    }
    if (size % (BlockLayout::rows * blocks) != 0) {
        throw std::invalid_argument("size must be a multiple of 512 times blocks (" +
                                    std::to_string(blocks) + "), got " + std::to_string(size));
    }
    layout_.segments = blocks;
    layout_.segment_blocks = size / BlockLayout::rows / blocks;
    for (std::size_t first = 0; first < lanes; ++first) {
        for (std::size_t step = 0; step < active / blocks; ++step) {
            layout_.used_lanes[first][(first + step) % lanes] = 1;
        }
    }
}

std::span<const std::uint64_t> BlockHash::digests(const Keys& keys, std::size_t begin,
                                                  std::size_t end, DigestRun& room) const {
    if (keys.form == Keys::Form::digests) {
        keys.matrix.read(begin, end, room.low.data());
    } else if (keys.form == Keys::Form::integers) {
        room.read_integers(digest_, keys.matrix, begin, end);
    } else {
        room.read_rows(digest_, keys.matrix, begin, end);
    }
    return {room.low.data(), end - begin};
}

void BlockHash::encode(const Keys& keys, std::size_t begin, std::size_t end, Entry* entries) const {
    const std::uint64_t length = layout_.segment_blocks;
    const auto encode_block = [&](std::uint64_t segment, std::uint64_t word) {
        const std::uint64_t block = segment * length + BlockLayout::block_in(length, word);
        for (unsigned lane = 0; lane < BlockLayout::lanes; ++lane) {
            if (layout_.used_lanes[word >> BlockLayout::first_lane_at & 7][lane] == 0) continue;
            *entries++ = make_entry(block * BlockLayout::rows + 64 * lane + (word >> 6 * lane & 63),
                                    (word >> (BlockLayout::signs_at + lane) & 1) != 0);
        }
    };
    for_each_run(keys, begin, end, [&](std::size_t, std::span<const std::uint64_t> digests) {
        for (std::uint64_t word : digests) {
            for (std::uint64_t segment = 0; segment < layout_.segments; ++segment) {
                encode_block(segment, word);
                word = BlockLayout::next_word(word);
            }
        }
    });
}

}  // namespace assocmem
