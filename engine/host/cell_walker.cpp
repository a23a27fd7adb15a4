#include "host/cell_walker.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "host/memory.hpp"
#include "host/row.hpp"

namespace kiln::host {
namespace {

using ir::Access;

constexpr int solid_row = 16;

template <bool is_in> void copy(std::byte* buffer, std::byte* memory, std::size_t bytes) {
    std::memcpy(is_in ? buffer : memory, is_in ? memory : buffer, bytes);
}

template <bool is_in, std::size_t size>
void copy_each(std::byte* buffer, std::byte* memory, Int count, Int stride) {
    for (Int n = 0; n < count; ++n) copy<is_in>(buffer + n * size, memory + n * stride * size, size);
}

template <bool is_in> void copy_each(std::byte* buffer, std::byte* memory, Int count, Int stride, Int size) {
    if (stride == 1) return copy<is_in>(buffer, memory, count * size);
    if (size == 4) return copy_each<is_in, 4>(buffer, memory, count, stride);
    if (size == 2) return copy_each<is_in, 2>(buffer, memory, count, stride);
    size == 8 ? copy_each<is_in, 8>(buffer, memory, count, stride)
              : copy_each<is_in, 1>(buffer, memory, count, stride);
}

/// The first flag from `first` on that is not zero, or `end`.
Int skip_zeros(const std::uint8_t* flags, Int first, Int end) {
    for (std::array<std::uint64_t, 4> words{}; first + Int{sizeof words} <= end; first += sizeof words) {
        std::memcpy(words.data(), flags + first, sizeof words);
        if ((words[0] | words[1] | words[2] | words[3]) != 0) break;
    }
    while (first < end && flags[first] == 0) ++first;
    return first;
}

bool is_array(const Access& access) { return access.tiles.step == 1 && access.tiles.jump == 0; }

} // namespace

CellWalker::CellWalker(const CellCode& code, std::span<const ir::Bits> slots, Int own_first, Int own_end)
    : code_(code), links_(code.layout.links), slots_(code.layout.plan.slot_count, 1),
      extents_{ir::from_bits<Int>(slots[0]), ir::from_bits<Int>(slots[1]), ir::from_bits<Int>(slots[2])},
      own_(own_first, own_end),
      flags_(links_.has_flags ? ir::from_bits<const std::uint8_t*>(slots[cell_slot::flags]) : nullptr),
      buffers_(new std::byte[code.layout.lines.size() * buffer_bytes + cache_line]) {
    static_assert(buffer_bytes >= segment_points, "a piece's barriers and failures fit a buffer");
    std::ranges::copy(slots, slots_.begin());
    std::byte* buffer = buffers_.get() + -ir::to_bits(buffers_.get()) % cache_line;
    lanes_.reserve(code.layout.lines.size());
    for (const RowsOfCells::Line& line : code.layout.lines) {
        const Access& access = line.access;
        const bool is_link = access.kind == Access::Kind::link;
        const bool follows =
            (is_link && slots[cell_slot::blocks_all] == 0) || access.kind == Access::Kind::barrier;
        const Lane lane{
            &line,
            access.element_size(),
            follows ? static_cast<int>(access.column) : -1,
            std::exchange(buffer, buffer + buffer_bytes),
            {ir::from_bits<std::byte*>(slots[access.slot + (is_link ? links_.opposite[access.column] : 0)])}};
        if (access.kind == Access::Kind::failure) {
            failure_ = lane;
        } else {
            (access.kind == Access::Kind::barrier ? barriers_ : lanes_).push_back(lane);
        }
        seeks_barriers_ = seeks_barriers_ || access.kind == Access::Kind::barrier || access.is_at_rules;
        has_packed_ = has_packed_ || access.kind == Access::Kind::packed;
    }
    for (const Lane& lane : lanes_) {
        point(lane, lane.source.column, 0);
        if (!is_array(lane.line->access)) scattered_.push_back(&lane);
        if (lane.link < 0) continue;
        follows_links_ = true;
        link_size_ = lane.size;
        if (is_array(lane.line->access)) lanes_of_link_[lane.link].push_back(&lane);
    }
    ignores_rows_ = !follows_links_ && !seeks_barriers_ && scattered_.empty() && flags_ == nullptr &&
                    !code.layout.reads_index;
    for (const int end : {0, 1}) {
        const unsigned face = links_.faces[end];
        const auto is_outranked = [&](unsigned other) { return other != 0 && other < face; };
        const bool is_seen = has_rule(face) || (face != 0 && links_.sees_plain_barriers) ||
                             std::ranges::any_of(links_.faces, is_outranked);
        for (std::size_t link = 0; link < links_.offsets.size(); ++link) {
            if (links_.offsets[link].x == 2 * end - 1 && (follows_links_ || (seeks_barriers_ && is_seen)))
                crossing_[end] |= 1U << link;
        }
    }
}

void CellWalker::point(const Lane& lane, const std::byte* first, Int site) {
    slots_[lane.line->slot] = ir::to_bits(first) - site * lane.size;
}

CellWalker::Source CellWalker::source_of(const Lane& lane, const Exception& way) const {
    const int column = way.barrier != 0 ? links_.opposite[lane.link] : way.column;
    return {ir::from_bits<std::byte*>(slots_[lane.line->access.slot + column]),
            way.barrier != 0 ? 0 : way.shift};
}

void CellWalker::enter_row(Int y, Int z, bool is_solid) {
    const auto [nx, ny, nz] = extents_;
    row_start_ = (z * ny + y) * nx;
    row_is_solid_ = is_solid;
    std::ranges::copy(std::array{-row_start_, y, z}, slots_.begin() + code_.layout.index_slot);

    // Past a row's end lies an element of a cell in the next rows or planes, unless those wrap around.
    const Int reach = nx * (nz == 1 ? 3 : ny + 3);
    const bool is_inner = y >= 2 && y < ny - 2 && (nz == 1 || (z >= 1 && z < nz - 1));
    may_swap_ends_ = is_inner && row_start_ - reach >= own_.first && row_start_ + nx + reach <= own_.second;

    const int kind =
        is_solid ? solid_row
                 : (y == 0 ? 1 : 0) | (y == ny - 1 ? 2 : 0) | (z == 0 ? 4 : 0) | (z == nz - 1 ? 8 : 0);
    if (std::exchange(row_kind_, kind) == kind || (!follows_links_ && !seeks_barriers_)) return;
    around_ = {{-1, 1, 0, 0},
               steps_at(y, ny, nx, links_.faces[2], links_.faces[3]),
               steps_at(z, nz, nx * ny, links_.faces[4], links_.faces[5])};
    change_row_kind();
}

void CellWalker::change_row_kind() {
    for (std::size_t link = 0; link < links_.offsets.size(); ++link) {
        row_barriers_[link] = row_is_solid_ ? plain_barrier : around_.face(links_.offsets[link]);
        row_shifts_[link] = around_.step(links_.offsets[link]);
        row_columns_[link] = links_.mirrored[link][around_.turns(links_.offsets[link])];
    }
    row_meets_rule_ = std::ranges::any_of(row_barriers_, has_rule);
    for (Lane& lane : lanes_) {
        if (lane.link < 0) continue;
        lane.source = source_of(
            lane, {0, lane.link, row_barriers_[lane.link], row_shifts_[lane.link], row_columns_[lane.link]});
        point(lane, lane.source.column, -lane.source.shift);
    }
    ends_.exceptions.clear();
    ends_.swaps.clear();
    if (row_is_solid_) return;
    const Int last = extents_[0] - 1;
    add_exceptions(0, crossing_[0] | (last == 0 ? crossing_[1] : 0), false, ends_.exceptions);
    if (last > 0) add_exceptions(last, crossing_[1], false, ends_.exceptions);
    ends_.meets_rule = std::ranges::any_of(ends_.exceptions, has_rule, &Exception::barrier);
    if (row_kind_ == (extents_[2] == 1 ? 12 : 0)) add_swaps(ends_.exceptions, ends_.swaps);
}

void CellWalker::add_exceptions(Int x, std::uint32_t links, bool is_near_solid,
                                std::vector<Exception>& found) const {
    Surroundings<Int> around = around_;
    around.x = steps_at<Int>(x, extents_[0], 1, links_.faces[0], links_.faces[1]);
    for (; links != 0; links &= links - 1) {
        const int link = std::countr_zero(links);
        const Offset by = links_.offsets[link];
        const Int shift = around.step(by);
        const unsigned barrier = around.barrier(by, is_near_solid ? flags_[row_start_ + x + shift] : 0);
        if (barrier != row_barriers_[link] || (barrier == 0 && shift != row_shifts_[link]))
            found.push_back({x, link, barrier, shift, links_.mirrored[link][around.turns(by)]});
    }
}

/// For a cell that is at no end of its row.
void CellWalker::add_solid_exceptions(Int x) {
    const std::uint8_t* const flag = flags_ + row_start_ + x;
    std::uint32_t links = 0;
    for (std::size_t link = 0; link < links_.offsets.size(); ++link)
        links |= static_cast<std::uint32_t>(is_solid(flag[row_shifts_[link]])) << link;
    for (; links != 0; links &= links - 1) {
        const int link = std::countr_zero(links);
        if (row_barriers_[link] == 0) exceptions_.push_back({x, link, flag[row_shifts_[link]], 0, link});
    }
}

void CellWalker::add_swaps(std::span<const Exception> exceptions, std::vector<Swap>& swaps) const {
    for (const Exception& exception : exceptions) {
        for (const Lane* const lane : lanes_of_link_[exception.link]) {
            const Swap swap{lane->at(lane->source, exception.x),
                            lane->at(source_of(*lane, exception), exception.x)};
            if (swap.usual != swap.actual) swaps.push_back(swap);
        }
    }
}

// One swap's usual place may be another's actual one, so all are read before any is written.
template <bool is_in, class Word> void CellWalker::exchange(std::span<Swap> swaps) const {
    const auto at = [offset = row_start_ * Int{sizeof(Word)}](std::byte* address) {
        return reinterpret_cast<Word*>(address + offset);
    };
    for (Swap& swap : swaps) {
        swap.value = *at(is_in ? swap.actual : swap.usual);
        if (is_in) swap.displaced = *at(swap.usual);
        if (!is_in) *at(swap.usual) = static_cast<Word>(swap.displaced);
    }
    for (const Swap& swap : swaps) *at(is_in ? swap.usual : swap.actual) = static_cast<Word>(swap.value);
}

template <bool is_in> void CellWalker::exchange(std::span<Swap> swaps) const {
    if (link_size_ == 2) return exchange<is_in, std::uint16_t>(swaps);
    link_size_ == 4 ? exchange<is_in, std::uint32_t>(swaps) : exchange<is_in, std::uint64_t>(swaps);
}

void CellWalker::walk(Int site, Int count, Int position) {
    for (Lane& lane : std::span(lanes_).first(has_packed_ ? lanes_.size() : 0)) {
        if (lane.line->access.kind != Access::Kind::packed) continue;
        lane.source.shift = position - site;
        point(lane, lane.source.column, -lane.source.shift);
    }
    if (ignores_rows_) {
        for (Int first = site; first < site + count; first += segment_points)
            compute(first, std::min(first + segment_points, site + count), false, {});
        return;
    }
    const auto [nx, ny, nz] = extents_;
    const Int row = site / nx;
    Int x = site - row * nx;
    for (Int y = row % ny, z = row / ny; count > 0; x = 0, z += ++y == ny ? 1 : 0, y = y == ny ? 0 : y) {
        const Int row_end = std::min(nx, x + count);
        count -= row_end - x;
        const std::uint8_t* const flags = flags_ != nullptr ? flags_ + (z * ny + y) * nx : nullptr;
        while (x < row_end) {
            // A run is all fluid or all solid.
            const unsigned flag = flags != nullptr ? flags[x] : 0;
            Int end = flags != nullptr ? x : row_end;
            while (end < row_end && is_solid(flags[end]) == is_solid(flag))
                end = is_solid(flag) ? end + 1 : skip_zeros(flags, end + 1, row_end);
            if (is_visited(links_.visits, flag)) {
                enter_row(y, z, is_solid(flag));
                walk_run(x, end);
            }
            x = end;
        }
    }
}

void CellWalker::walk_run(Int x, Int end) {
    const Int nx = extents_[0];
    const bool is_plain =
        scattered_.empty() && (flags_ == nullptr || skip_zeros(flags_ + row_start_, x, end) == end);
    const bool has_rule_at_end = !row_is_solid_ && ends_.meets_rule && !row_meets_rule_;
    if (is_plain && end - x == nx && nx <= segment_points && (may_swap_ends_ || !follows_links_) &&
        !has_rule_at_end) {
        exchange<true>(ends_.swaps);
        compute(x, end, row_meets_rule_, ends_.exceptions);
        return exchange<false>(ends_.swaps);
    }
    // An end that needs staging or the general stage is a piece of its own, unless the run is short.
    const bool parts_ends =
        (has_rule_at_end || (!may_swap_ends_ && follows_links_)) && end - x > 4 * code_.width;
    const Int last_piece = parts_ends && end == nx ? (end - 1 - x) / code_.width * code_.width + x : end;
    while (x < end) {
        const Int limit =
            parts_ends && x == 0
                ? code_.width
                : x + (scattered_.empty() && (is_plain || may_swap_solids()) ? segment_points : max_staged);
        const Int stop = std::min(limit, x < last_piece ? last_piece : end);
        run_piece(std::exchange(x, stop), stop);
    }
}

template <bool is_in> void CellWalker::transfer(const Lane& lane, Int x, Int end) const {
    const SiteMap& map = lane.line->access.tiles;
    Int first = x;
    const auto stretch_to = [&](Int stop) {
        while (first < stop) {
            const Int site = row_start_ + first;
            const Int length = map.jump == 0
                                   ? stop - first
                                   : std::min(stop - first, map.tile - (site + lane.source.shift) % map.tile);
            copy_each<is_in>(lane.buffer + (first - x) * lane.size, lane.at(lane.source, site), length,
                             map.step, lane.size);
            first += length;
        }
    };
    for (const Exception& exception : exceptions_) {
        if (exception.link != lane.link) continue;
        stretch_to(exception.x);
        copy_each<is_in>(lane.buffer + (first - x) * lane.size,
                         lane.at(source_of(lane, exception), row_start_ + first), 1, 0, lane.size);
        ++first;
    }
    stretch_to(end);
}

void CellWalker::run_piece(Int x, Int end) {
    const Int last = extents_[0] - 1;
    exceptions_.clear();
    const std::uint32_t every_link = (1U << links_.offsets.size()) - 1;
    std::uint32_t staged_links = 0;
    for (Int cell = x; cell < end && !row_is_solid_ && (follows_links_ || seeks_barriers_);) {
        const bool is_near_solid = flags_ != nullptr && flags_[row_start_ + cell] != 0;
        const std::uint32_t crossing = (cell == 0 ? crossing_[0] : 0) | (cell == last ? crossing_[1] : 0);
        if (!is_near_solid) {
            std::ranges::copy_if(ends_.exceptions, std::back_inserter(exceptions_),
                                 [&](const Exception& each) { return each.x == cell; });
        } else if (cell == 0 || cell == last) {
            add_exceptions(cell, every_link, true, exceptions_);
        } else {
            add_solid_exceptions(cell);
        }
        staged_links |= is_near_solid && !may_swap_solids() ? every_link : (may_swap_ends_ ? 0 : crossing);
        const Int limit = std::min(end, std::max(last, cell + 1));
        cell = flags_ != nullptr ? skip_zeros(flags_ + row_start_, cell + 1, limit) : limit;
    }
    const auto is_staged = [&](int link) { return (staged_links >> link & 1) != 0; };
    staged_ = scattered_;
    for (std::uint32_t links = staged_links; links != 0; links &= links - 1)
        std::ranges::copy(lanes_of_link_[std::countr_zero(links)], std::back_inserter(staged_));
    swaps_.clear();
    for (const Exception& exception : exceptions_) {
        if (!is_staged(exception.link)) add_swaps({&exception, 1}, swaps_);
    }

    for (const Lane* const lane : staged_) {
        if (lane->line->is_read) transfer<true>(*lane, x, end);
        point(*lane, lane->buffer, row_start_ + x);
    }
    exchange<true>(swaps_);
    compute(x, end, row_meets_rule_ || std::ranges::any_of(exceptions_, has_rule, &Exception::barrier),
            exceptions_);
    exchange<false>(swaps_);
    for (const Lane* const lane : staged_) {
        if (lane->line->is_written) transfer<false>(*lane, x, end);
        point(*lane, lane->source.column, -lane->source.shift);
    }
}

void CellWalker::compute(Int x, Int end, bool meets_rule, std::span<const Exception> exceptions) {
    const Int site = row_start_ + x;
    const bool is_general = meets_rule || code_.rows.size() == 1;
    if (is_general && !barriers_.empty()) {
        std::array<std::byte*, ir::max_links> of_link{};
        for (const Lane& lane : barriers_) {
            std::memset(lane.buffer, static_cast<int>(row_barriers_[lane.link]), end - x);
            point(lane, of_link[lane.link] = lane.buffer, site);
        }
        for (const Exception& exception : exceptions) {
            if (of_link[exception.link] != nullptr)
                of_link[exception.link][exception.x - x] = static_cast<std::byte>(exception.barrier);
        }
    }
    if (failure_) point(*failure_, failure_->buffer, site);

    const ir::Extents index{site, is_cached_ ? 1 : 0};
    (is_general ? code_.rows.back() : code_.rows.front())(slots_.data(), index.data(), end - x, nullptr);

    const auto* const failed =
        failure_ ? static_cast<const std::byte*>(std::memchr(failure_->buffer, 1, end - x)) : nullptr;
    if (failed == nullptr || !failure_) return;
    const Unsigned word = slots_[cell_slot::alarm_base] + site + (failed - failure_->buffer);
    const std::atomic_ref alarm(*ir::from_bits<Unsigned*>(slots_[cell_slot::alarm]));
    for (Unsigned least = alarm; word < least && !alarm.compare_exchange_weak(least, word);) {}
}

} // namespace kiln::host
