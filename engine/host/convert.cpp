// Conversion in blocks that stay in the first-level cache. A block is turned into site order and from there
// into the target's order, where it is not in these already, and then written out.
#include <algorithm>
#include <bit>

#include <omp.h>

#include "host/memory.hpp"
#include "host/mover.hpp"
#include "host/stream_out.hpp"
#include "host/transpose.hpp"
#include "ir/cpu_clones.hpp"
#include "ir/float_environment.hpp"

namespace kiln::host {
namespace {

constexpr Int usual_block_bytes = 4 << 10;
constexpr Int max_block_bytes = 32 << 10;
constexpr Int least_block_sites = 32;

/// One field. Offsets count bytes.
struct Side {
    explicit Side(const Field& field)
        : map(field.site_map()), size(size_of(field.element())),
          data(static_cast<std::byte*>(field.column(0))) {
        for (Int k = 0; k < field.components(); k += map.step)
            group_offsets.push_back(static_cast<std::byte*>(field.column(k)) - data);
    }

    [[nodiscard]] bool is_by_site() const { return group_offsets.size() == 1; }

    SiteMap map;
    Int size;
    std::byte* data;
    std::vector<Int> group_offsets;
};

/// Some components, as one side sees them: whole groups, or a part of one.
struct Part {
    Part(const Side& side, Int first, Int count)
        : offsets(&side.group_offsets[first / side.map.step]), within(first % side.map.step * side.size),
          width(std::min<Int>(count, side.map.step)), groups(count / width) {}

    const Int* offsets;
    Int within;
    Int width;
    Int groups;
};

struct Chunk {
    Int count;
    Part from;
    Part to;
};

std::vector<Chunk> cut_components(const Side& from, const Side& to, Int components, Int longest) {
    std::vector<Chunk> chunks;
    for (Int first = 0; first < components; first += chunks.back().count) {
        const Int left = components - first;
        Int count = divide_up(left, divide_up(left, longest));
        count = std::min(left, divide_up(count, 8) * 8);
        for (Int before = 0; before != count;) {
            before = count;
            for (const Int group : {from.map.step, to.map.step})
                count = first % group != 0 || count < group ? std::min(count, group - first % group)
                                                            : count - count % group;
        }
        chunks.push_back({count, Part(from, first, count), Part(to, first, count)});
    }
    return chunks;
}

template <class From, class To> void cast_as(std::byte* to, const std::byte* from, Int count) {
    using Stored [[gnu::may_alias]] = From;
    store_each(reinterpret_cast<To*>(to), count, false,
               [in = reinterpret_cast<const Stored*>(from)](Int n) { return static_cast<To>(in[n]); });
}

KILN_CLONES("avx2") void cast(std::byte* to, const std::byte* from, Int from_size, Int count) {
    from_size == sizeof(float) ? cast_as<float, double>(to, from, count)
                               : cast_as<double, float>(to, from, count);
}

/// How the blocks of one conversion are cut.
struct Conversion {
    Conversion(const Field& source, const Field& target, Int bytes)
        : from(source), to(target),
          streams(bytes >= least_streamed_bytes && to.size >= 4 && __builtin_cpu_supports("avx")),
          chunks(cut_components(from, to, source.components(),
                                max_block_bytes / std::max(from.size, to.size) / least_block_sites)) {
        const Int site_bytes = std::ranges::max(chunks, {}, &Chunk::count).count * from.size;
        // Rows that lie far apart should run on for some lines.
        const bool has_long_rows = std::max(from.is_by_site() ? 0 : from.map.tile,
                                            to.is_by_site() ? 0 : to.map.tile) > least_block_sites;
        block_sites = static_cast<Int>(std::bit_floor<Unsigned>(
            std::max((has_long_rows ? max_block_bytes : usual_block_bytes) / site_bytes, least_block_sites)));
        ahead = from.map(2 * block_sites) * from.size;
        const Int tile = std::min(from.map.tile, to.map.tile);
        const auto fits = [&](const Side& side) { return side.is_by_site() || side.map.tile == tile; };
        if (chunks.size() == 1 && fits(from) && fits(to)) shared_tile = tile;
    }

    Side from;
    Side to;
    bool streams;
    std::vector<Chunk> chunks;
    Int block_sites;
    Int shared_tile =
        0;     ///< If set, each such tile is one stretch of both fields, and a block may have several.
    Int ahead; ///< From a block to the one that is prefetched, in bytes.
};

/// Walks a field's sites without dividing.
struct Cursor {
    Cursor(const Side& of, Int site)
        : side(of), at(of.data + of.map(site) * of.size), left(of.map.tile - site % of.map.tile) {}

    void advance(Int sites) {
        at += (sites * side.map.step + (sites == left ? side.map.jump : 0)) * side.size;
        left = sites == left ? side.map.tile : left - sites;
    }

    const Side& side;
    std::byte* at;
    Int left; ///< In this tile.
};

/// Calls `visit` with the offset of each stretch of a block in the field, and its elements.
template <class Visit>
void for_each_stretch(const Side& side, const Part& part, Int sites, const Visit& visit) {
    const Int first = *part.offsets + part.within;
    if (part.width < side.map.step) {
        for (Int site = 0; site < sites; ++site) visit(first + site * side.map.step * side.size, part.width);
    } else if (sites >= side.map.tile) {
        visit(first, sites * part.width * part.groups);
    } else {
        for (Int group = 0; group < part.groups; ++group) visit(part.offsets[group], sites * part.width);
    }
}

/// One thread's work. A large conversion's blocks are written while the next ones are turned.
class Converter {
public:
    explicit Converter(const Conversion& conversion)
        : plan_(conversion), from_(conversion.from), to_(conversion.to) {
        // Nothing may throw among the threads. A turn has at most one stretch for each word.
        for (Backlog& backlog : backlogs_) backlog.reserve(plan_.streams ? sizeof(Block) / 4 : 0);
    }

    void run(const runtime::SiteRun& run) {
        Cursor source(from_, run.from);
        Cursor target(to_, run.to);
        for (Int done = 0; done < run.count;) {
            const Int sites =
                std::min({run.count - done, plan_.block_sites - ((run.to + done) & (plan_.block_sites - 1)),
                          source.left, target.left});
            const Int tiles =
                sites == plan_.shared_tile ? std::min(run.count - done, plan_.block_sites) / sites : 1;
            for (const Chunk& chunk : plan_.chunks) block(chunk, source.at, target.at, sites, tiles);
            for (Int n = 0; n < tiles; ++n) {
                source.advance(sites);
                target.advance(sites);
            }
            done += sites * tiles;
        }
    }

    void finish() {
        turn();
        turn();
        _mm_sfence();
    }

private:
    void turn() {
        half_ ^= 1;
        backlogs_[half_].finish();
        filled_ = 0;
    }

    /// Where each wider group is several narrower ones, it is a small transposition of its own.
    void regroup(const Chunk& chunk, const Rows& rows, Int sites, std::byte* out) {
        const auto [narrow, wide] = std::minmax(chunk.from.width, chunk.to.width);
        const Int ratio = wide / narrow;
        for (Int group = 0; group * wide < chunk.count; ++group, out += sites * wide * from_.size) {
            if (narrow == chunk.from.width) {
                transpose({rows.start, 0, rows.offsets + group * ratio}, ratio, sites, narrow * from_.size,
                          out, backlogs_[half_ ^ 1]);
            } else {
                transpose({rows[group], wide * from_.size}, sites, ratio, narrow * from_.size, out,
                          backlogs_[half_ ^ 1]);
            }
        }
    }

    /// Puts the block at `out` in the target's order.
    void arrange(const Chunk& chunk, const std::byte* source, Int sites, std::byte* out) {
        const Int unit = chunk.to.width * from_.size;
        Rows rows{source + chunk.from.within, 0, chunk.from.offsets};
        const auto pack = [&](Int count, Int bytes) {
            for (Int row = 0; row < count; ++row) std::memcpy(out + row * bytes, rows[row], bytes);
        };
        if (chunk.from.width == from_.map.step && chunk.from.width == chunk.to.width)
            return pack(chunk.to.groups, sites * unit);
        if (chunk.from.groups > 1 && chunk.to.groups > 1 &&
            std::max(chunk.from.width, chunk.to.width) % std::min(chunk.from.width, chunk.to.width) == 0)
            return regroup(chunk, rows, sites, out);
        if (chunk.from.groups == 1) {
            rows = {rows[0], from_.map.step * from_.size};
            if (chunk.to.groups == 1) return pack(sites, unit); // NOLINT(*-suspicious-call-argument)
        } else {
            transpose(rows, chunk.from.groups, sites, chunk.from.width * from_.size,
                      chunk.to.groups == 1 ? out : by_site_.data(), backlogs_[half_ ^ 1]);
            if (chunk.to.groups == 1) return;
            rows = {by_site_.data(), chunk.count * from_.size};
        }
        transpose(rows, sites, chunk.to.groups, unit, out, backlogs_[half_ ^ 1]);
    }

    void block(const Chunk& chunk, const std::byte* source, std::byte* target, Int sites, Int tiles) {
        const Int elements = tiles * sites * chunk.count;
        const bool is_in_one_piece =
            chunk.to.width == to_.map.step && (chunk.to.groups == 1 || sites == to_.map.tile);
        std::byte* out =
            !plan_.streams && is_in_one_piece ? target + *chunk.to.offsets : &outgoing_[half_][filled_];
        for (Int offset = 0; offset < elements * from_.size; offset += sites * chunk.count * from_.size)
            arrange(chunk, source + offset, sites, (from_.size == to_.size ? out : uncast_.data()) + offset);
        if (from_.size != to_.size) cast(out, uncast_.data(), from_.size, elements);
        if (!plan_.streams && is_in_one_piece) return;
        for_each_stretch(to_, chunk.to, tiles * sites, [&](Int offset, Int count) {
            plan_.streams ? backlogs_[half_].write(target + offset, out, count * to_.size)
                          : static_cast<void>(std::memcpy(target + offset, out, count * to_.size));
            out += count * to_.size;
        });
        if (!plan_.streams) return;
        for_each_stretch(from_, chunk.from, tiles * sites, [&](Int offset, Int count) {
            backlogs_[half_].prefetch(source + plan_.ahead + offset, count * from_.size);
        });
        filled_ += elements * to_.size;
        if (filled_ > usual_block_bytes / 2) turn();
    }

    using Block = std::array<std::byte, 2 * max_block_bytes + usual_block_bytes>;

    alignas(cache_line) Block by_site_;
    Block uncast_;
    std::array<Block, 2> outgoing_;
    const Conversion& plan_;
    const Side& from_;
    const Side& to_;
    std::size_t half_ = 0;
    Int filled_ = 0;
    std::array<Backlog, 2> backlogs_; ///< One for each of `outgoing_`.
};

} // namespace

void Mover::convert(const Field& source, const Field& target, std::span<const runtime::SiteRun> runs,
                    Stream /*stream*/) const {
    Int sites = 0;
    for (const runtime::SiteRun& run : runs) sites += run.count;
    const Int bytes = sites * source.components() * size_of(target.element());
    const Conversion conversion(source, target, bytes);
    const int threads = bytes < least_parallel_bytes ? 1 : omp_get_max_threads();

    const Int share = divide_up(sites, threads * conversion.block_sites) * conversion.block_sites;
    std::vector<std::unique_ptr<Converter>> converters(threads);
    for (auto& converter : converters) converter = std::make_unique<Converter>(conversion);
#pragma omp parallel for num_threads(threads) schedule(static) if (threads > 1)
    for (Int first = 0; first < sites; first += share) {
        const ir::FloatEnvironment ieee;
        Converter& converter = *converters[first / share];
        Int start = 0;
        for (const runtime::SiteRun& run : runs) {
            const Int skipped = std::max<Int>(first - start, 0);
            const Int count = std::min(first + share - start, run.count) - skipped;
            if (count > 0) converter.run({run.from + skipped, run.to + skipped, count});
            start += run.count;
        }
        converter.finish();
    }
}

} // namespace kiln::host
