#pragma once

#include <bit>
#include <cmath>
#include <cstring>

#include <fmt/format.h>
#include <kiln/values.hpp>

namespace kiln::cli {

/// Doubles or 64-bit integers in host memory, by their bits.
struct Column {
    std::vector<std::int64_t> words;
    bool integer = false;

    void push_back(Number number) {
        words.push_back(integer ? number.integer() : std::bit_cast<std::int64_t>(number.real()));
    }

    [[nodiscard]] ConstArray array() const {
        ConstArray view(words);
        view.element = integer ? Element::i64 : Element::f64;
        return view;
    }
};

/// Reads a contiguous host array of doubles or integers.
inline Number number_at(const ConstArray& array, std::int64_t index) {
    std::int64_t word = 0;
    std::memcpy(&word, static_cast<const std::int64_t*>(array.data) + index, sizeof word);
    return array.element == Element::i64 ? Number(word) : Number(std::bit_cast<double>(word));
}

} // namespace kiln::cli

/// The shortest text that reads back as the same number.
template <> struct fmt::formatter<kiln::Number> {
    static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }

    template <class Context> auto format(const kiln::Number& number, Context& context) const {
        if (number.is_integer()) return fmt::format_to(context.out(), "{}", number.integer());
        return fmt::format_to(context.out(), "{}",
                              std::isnan(number.real()) ? std::fabs(number.real()) : number.real());
    }
};
