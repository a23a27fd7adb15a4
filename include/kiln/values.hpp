// What a formula takes and fills: numbers, views of arrays, and the axes of grids.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <span>
#include <type_traits>
#include <variant>
#include <vector>

namespace kiln {

/// A double, or a 64-bit integer that keeps all its digits.
class Number {
public:
    Number() = default;
    template <std::floating_point T>
    Number(T value) : real_(static_cast<double>(value)), is_integer_(false) {}
    template <std::integral T>
    Number(T value)
        : real_(static_cast<double>(value)), integer_(static_cast<std::int64_t>(value)),
          is_integer_(std::is_signed_v<T> || integer_ >= 0) {}

    [[nodiscard]] bool is_integer() const { return is_integer_; }
    [[nodiscard]] double real() const { return real_; }
    /// Meaningful if is_integer().
    [[nodiscard]] std::int64_t integer() const { return integer_; }

private:
    double real_ = 0;
    std::int64_t integer_ = 0;
    bool is_integer_ = true;
};

/// A real between -2 and 2 in 16 bits: the IEEE half of its value times 2^15.
struct ScaledHalf {
    std::uint16_t bits;
};

/// Arrays hold the first three; fields hold any.
enum class Element : std::uint8_t { f32, f64, i64, i32, u8, scaled_half };
enum class Memory : std::uint8_t { host, device };

template <class T>
concept Storable =
    std::same_as<std::remove_const_t<T>, float> || std::same_as<std::remove_const_t<T>, double> ||
    (std::signed_integral<T> && sizeof(T) == 8);

template <class T>
concept FieldValue =
    Storable<T> || std::same_as<std::remove_const_t<T>, std::int32_t> ||
    std::same_as<std::remove_const_t<T>, std::uint8_t> || std::same_as<std::remove_const_t<T>, ScaledHalf>;

template <FieldValue T>
constexpr Element element_of = std::floating_point<T> ? (sizeof(T) == 4 ? Element::f32 : Element::f64)
                               : sizeof(T) == 8       ? Element::i64
                               : sizeof(T) == 4       ? Element::i32
                                                      : (sizeof(T) == 2 ? Element::scaled_half : Element::u8);

constexpr std::int64_t size_of(Element element) {
    return std::array{4, 8, 8, 4, 1, 2}[static_cast<std::size_t>(element)];
}

constexpr bool is_floating(Element element) { return element == Element::f32 || element == Element::f64; }
constexpr bool is_real(Element element) { return is_floating(element) || element == Element::scaled_half; }

/// `size` elements, `stride` elements apart, that the caller owns. A stride may be negative, and zero for
/// input.
template <class Void> struct ArrayView {
    Void* data = nullptr;
    std::int64_t size = 0;
    std::int64_t stride = 1;
    Element element = Element::f64;
    Memory memory = Memory::host;

    ArrayView() = default;

    template <Storable T>
        requires std::convertible_to<T*, Void*>
    ArrayView(T* first, std::int64_t count, std::int64_t step = 1, Memory where = Memory::host)
        : data(first), size(count), stride(step), element(element_of<T>), memory(where) {}

    /// A std::vector, std::array or std::span in host memory.
    template <std::ranges::contiguous_range Range>
        requires Storable<std::ranges::range_value_t<Range>> &&
                 std::convertible_to<decltype(std::ranges::data(std::declval<Range&>())), Void*>
    ArrayView(Range&& range) : ArrayView(std::ranges::data(range), std::ranges::ssize(range)) {}

    template <class Other>
        requires(std::is_const_v<Void> && !std::is_const_v<Other>)
    ArrayView(const ArrayView<Other>& other)
        : data(other.data), size(other.size), stride(other.stride), element(other.element),
          memory(other.memory) {}
};

using Array = ArrayView<void>;
using ConstArray = ArrayView<const void>;

/// `count` evenly spaced points, both ends included, with the values of numpy.linspace.
struct Axis {
    Number low;
    Number high;
    std::int64_t count = 0;
};

/// What one variable ranges over. The Axis inputs of a call span a grid, and the first varies fastest.
struct Input {
    std::variant<Number, ConstArray, Axis> value;

    Input(Axis axis) : value(axis) {}
    template <std::convertible_to<Number> T> Input(T number) : value(std::in_place_type<Number>, number) {}
    template <std::convertible_to<ConstArray> T>
    Input(const T& array) : value(std::in_place_type<ConstArray>, array) {}
};

/// A braced list, a vector or a span, borrowed for one call.
template <class T> struct List : std::span<const T> {
    List() = default;
    List(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
    List(const std::vector<T>& items) : std::span<const T>(items) {}
    List(std::span<const T> items) : std::span<const T>(items) {}
};

/// An array with any number of axes, such as NumPy's. A stride counts elements, may be negative, and is zero
/// along an axis that an input does not vary along. An input is only read.
struct Strided {
    void* data = nullptr;
    Element element = Element::f64;
    Memory memory = Memory::host;
    std::span<const std::int64_t> strides;
};

using StridedInput = std::variant<Number, Strided>;
constexpr std::size_t max_rank = 64;

/// A CUstream or cudaStream_t of the engine's device. The default is CUDA's legacy default stream.
/// The host back end ignores it, and has finished when a call returns.
struct Stream {
    void* handle = nullptr;
};

} // namespace kiln
