#pragma once

#include <bit>
#include <cmath>
#include <filesystem>
#include <optional>
#include <random>

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <kiln/kiln.hpp>

#include "bench/temporary_directory.hpp"

namespace kiln::test {

constexpr double inf = HUGE_VAL;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// The options that --on=host|interpret|cuda chose, with no disk cache.
EngineOptions options_under_test();
/// One engine with those options.
const Engine& engine();
inline bool on_gpu() { return engine().backend() == Backend::cuda; }
inline bool is_interpreted() { return options_under_test().mode == Mode::interpret; }

std::filesystem::path shared_directory();
std::filesystem::path source_directory();

/// Seeded by KILN_TEST_SEED, or else always alike. A failed run prints the seed.
std::mt19937_64 seeded_random();

/// Signed zeros, subnormals, the largest numbers, infinities, NaN, and places where functions change method.
const std::vector<double>& awkward_values();

/// Awkward values, ordinary ones, and ones from the whole range, mixed.
std::vector<double> mixed_values(std::mt19937_64& random, std::size_t count);

inline bool same_bits(double a, double b) {
    return (std::isnan(a) && std::isnan(b)) ||
           std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
}

/// Empty if they have the same bits, and otherwise the first difference.
std::string difference(std::span<const double> actual, std::span<const double> expected);

/// The message of the Error that `action` throws.
template <class Action> std::string error_of(const Action& action) {
    try {
        static_cast<void>(action());
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

void write_text(const std::filesystem::path& path, std::string_view text);
std::string read_text(const std::filesystem::path& path);

} // namespace kiln::test

#define CHECK_SAME(actual, expected) CHECK(kiln::test::difference(actual, expected) == "")

#define CHECK_HAS(text, part)                                                                                \
    do {                                                                                                     \
        const std::string& whole_text = text;                                                                \
        CHECK_MESSAGE(kiln::test::contains(whole_text, part), whole_text, "\nlacks: ", std::string(part));   \
    } while (false)

#define CHECK_FAILS(expression, part) CHECK_HAS(kiln::test::error_of([&] { return expression; }), part)
