#include "host/transpose.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "ir/cpu_clones.hpp"

namespace kiln::host {
namespace {

template <class T, std::size_t count> struct Lanes {
    using Vector [[gnu::vector_size(count * sizeof(T)), gnu::aligned(1), gnu::may_alias]] = T;
    Vector units;
};

/// Transposes `halves` squares of 16 bytes a side, one in each half of a register, since shuffles across the
/// halves are slow. Interleaving row i with row i + side/2, log2(side) times over, transposes a square.
template <class T, std::size_t halves, std::size_t... lane>
void transpose_squares(const std::byte* const* from, Int column, std::byte* to, Int pitch,
                       std::index_sequence<lane...> /*lanes*/) {
    constexpr std::size_t width = sizeof...(lane);
    constexpr std::size_t side = width / halves;
    const auto half = [&](std::size_t row) {
        return *reinterpret_cast<const Lanes<T, side>::Vector*>(from[row] + column * sizeof(T));
    };
    std::array<Lanes<T, width>, side> rows;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < side; ++i)
        rows[i].units = __builtin_shufflevector(half(i), half(i + width - side), lane...);
#pragma GCC unroll 2
    for (std::size_t done = 1; done < side; done *= 2) {
        std::array<Lanes<T, width>, side> mixed;
#pragma GCC unroll 2
        for (std::size_t i = 0; i < side / 2; ++i) {
            const auto& a = rows[i].units;
            const auto& b = rows[i + side / 2].units;
            mixed[2 * i].units =
                __builtin_shufflevector(a, b, (lane / side * side + lane % side / 2 + lane % 2 * width)...);
            mixed[2 * i + 1].units = __builtin_shufflevector(
                a, b, (lane / side * side + (side + lane % side) / 2 + lane % 2 * width)...);
        }
#pragma GCC unroll 4
        for (std::size_t i = 0; i < side; ++i) rows[i].units = mixed[i].units;
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < side; ++i)
        *reinterpret_cast<Lanes<T, width>::Vector*>(to + i * pitch) = rows[i].units;
}

/// The last step in each direction overlaps the one before it.
template <class T, Int side, Int halves>
void in_squares(const Rows& from, Int rows, Int columns, std::byte* to, Backlog& backlog) {
    constexpr Int height = side * halves;
    for (Int next_row = 0; next_row < rows; next_row += height) {
        const Int row = std::min(next_row, rows - height);
        std::array<const std::byte*, height> starts;
#pragma GCC unroll 8
        for (Int i = 0; i < height; ++i) starts[i] = from[row + i];
        const auto at = [&](Int column) {
            transpose_squares<T, halves>(starts.data(), column, to + (column * rows + row) * sizeof(T),
                                         rows * sizeof(T), std::make_index_sequence<height>());
        };
        constexpr Int lot = std::min<Int>(Backlog::step_bytes / (height * side * sizeof(T)), 4);
        Int column = 0;
        for (; column + lot * side <= columns; column += lot * side) {
#pragma GCC unroll 4
            for (Int n = 0; n < lot; ++n) at(column + n * side);
            backlog.step();
        }
        for (; column + side <= columns; column += side) at(column);
        if (columns % side != 0) at(columns - side);
        backlog.steps_for(columns % (lot * side) * height * sizeof(T));
    }
}

template <class Size>
void one_by_one(const Rows& from, Int rows, Int columns, Size unit, std::byte* to, Backlog& backlog) {
    for (Int row = 0; row < rows; ++row) {
        const std::byte* const start = from[row];
        for (Int column = 0; column < columns; ++column)
            std::memcpy(to + (column * rows + row) * unit, start + column * unit, unit);
        backlog.steps_for(columns * unit);
    }
}

template <Int bytes> constexpr std::integral_constant<Int, bytes> fixed;

/// A `few` rows, or as many adjacent columns, in loops that the compiler vectorises.
template <class T, Int... few>
bool interleave(const Rows& from, Int rows, Int columns, std::byte* to,
                std::integer_sequence<Int, few...> /*numbers*/) {
    constexpr Int count = sizeof...(few);
    using Unit [[gnu::may_alias, gnu::aligned(4)]] = T;

    auto* const out = reinterpret_cast<Unit*>(to);
    if (rows == count) {
        const std::array<const std::byte*, count> starts{from[few]...};
#pragma omp simd
        for (Int n = 0; n < columns; ++n)
            ((out[count * n + few] = reinterpret_cast<const Unit*>(starts[few])[n]), ...);
        return true;
    }
    if (columns != count || from.offsets != nullptr || from.pitch != count * sizeof(T)) return false;
    const auto* const first = reinterpret_cast<const Unit*>(from.start);
#pragma omp simd
    for (Int n = 0; n < rows; ++n) ((out[few * rows + n] = first[count * n + few]), ...);
    return true;
}

template <class T>
void transpose_words(const Rows& from, Int rows, Int columns, std::byte* to, Backlog& backlog) {
    constexpr Int side = 16 / sizeof(T);
    if (interleave<T>(from, rows, columns, to, std::make_integer_sequence<Int, 2>()) ||
        interleave<T>(from, rows, columns, to, std::make_integer_sequence<Int, 3>()))
        return backlog.steps_for(rows * columns * sizeof(T));
    if (columns >= side && rows >= 2 * side) return in_squares<T, side, 2>(from, rows, columns, to, backlog);
    if (std::min(rows, columns) >= side) return in_squares<T, side, 1>(from, rows, columns, to, backlog);
    if (std::min(rows, columns) >= 2) return in_squares<T, 2, 1>(from, rows, columns, to, backlog);
    one_by_one(from, rows, columns, fixed<sizeof(T)>, to, backlog);
}

KILN_CLONES("avx2")
void transpose_units(const Rows& from, Int rows, Int columns, Int unit, std::byte* to, Backlog& backlog) {
    switch (unit) {
    case 1: return one_by_one(from, rows, columns, fixed<1>, to, backlog);
    case 2: return one_by_one(from, rows, columns, fixed<2>, to, backlog);
    case 4: return transpose_words<std::uint32_t>(from, rows, columns, to, backlog);
    case 8: return transpose_words<std::uint64_t>(from, rows, columns, to, backlog);
    case 16: return one_by_one(from, rows, columns, fixed<16>, to, backlog);
    case 32: return one_by_one(from, rows, columns, fixed<32>, to, backlog);
    default: return one_by_one(from, rows, columns, unit, to, backlog);
    }
}

} // namespace

void transpose(const Rows& from, Int rows, Int columns, Int unit, std::byte* to, Backlog& backlog) {
    transpose_units(from, rows, columns, unit, to, backlog);
}

} // namespace kiln::host
