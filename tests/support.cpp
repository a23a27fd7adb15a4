#define DOCTEST_CONFIG_IMPLEMENT
#include "support.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "cuda/cuda.hpp"

namespace kiln::test {
namespace {

constexpr int skipped = 77;

std::string_view target = "host";

std::uint64_t seed() {
    const char* const text = std::getenv("KILN_TEST_SEED");
    return text != nullptr ? std::stoull(text) : 20'270'102;
}

/// Why this run cannot take place here, if it cannot.
std::optional<std::string> obstacle(std::span<char*> arguments) {
    const auto has = [&](std::string_view flag) { return std::ranges::count(arguments, flag) > 0; };
    if (has("--test-suite=corpus") && !exists(shared_directory() / "formulas"))
        return "there is no formula corpus; set KILN_SHARED_DIR";
    try {
        static_cast<void>(engine());
        if (has("--test-suite=nvrtc") && !cuda::make_compiler(90, cuda::Code::cubin)->identity())
            return "there is no NVRTC";
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::unavailable) throw;
        return error.what();
    }
    return std::nullopt;
}

} // namespace

EngineOptions options_under_test() {
    return {.backend = target == "cuda" ? Backend::cuda : Backend::host,
            .mode = target == "interpret" ? Mode::interpret : Mode::jit,
            .cache = {}};
}

const Engine& engine() {
    static const Engine instance(options_under_test());
    return instance;
}

std::filesystem::path shared_directory() {
    const char* const path = std::getenv("KILN_SHARED_DIR");
    return path != nullptr ? path : KILN_DEFAULT_SHARED_DIR;
}

std::filesystem::path source_directory() {
    const char* const path = std::getenv("KILN_SOURCE_DIR");
    return path != nullptr ? path : KILN_DEFAULT_SOURCE_DIR;
}

std::mt19937_64 seeded_random() { return std::mt19937_64(seed()); }

const std::vector<double>& awkward_values() {
    static const std::vector<double> values = [] {
        std::vector<double> list{nan};
        for (const double size : {0.0,
                                  5e-324,
                                  1e-310,
                                  2.2250738585072014e-308,
                                  1e-200,
                                  1e-20,
                                  0.49999999999999994,
                                  0.5,
                                  0.9999999999999999,
                                  1.0,
                                  1.5,
                                  1.5707963267948966,
                                  2.0,
                                  2.5,
                                  3.0,
                                  27.0,
                                  45.553093477052,
                                  49.0,
                                  708.0,
                                  709.7,
                                  709.9,
                                  710.4,
                                  720.0,
                                  745.1,
                                  746.0,
                                  1074.0,
                                  13176795.0,
                                  13176796.0,
                                  1e15,
                                  0x1p52,
                                  1e22,
                                  1e160,
                                  1e308,
                                  1.7976931348623157e308,
                                  inf}) {
            list.insert(list.end(), {size, -size});
        }
        return list;
    }();
    return values;
}

std::vector<double> mixed_values(std::mt19937_64& random, std::size_t count) {
    std::vector<double> values(count);
    for (double& value : values) {
        const auto kind = random() % 8;
        if (kind < 2) {
            value = awkward_values()[random() % awkward_values().size()];
        } else {
            value = kind == 2 ? std::bit_cast<double>(random())
                              : std::uniform_real_distribution(-4.0, 4.0)(random);
        }
    }
    return values;
}

std::string difference(std::span<const double> actual, std::span<const double> expected) {
    if (actual.size() != expected.size())
        return fmt::format("{} values, not {}", actual.size(), expected.size());
    const auto [a, b] = std::ranges::mismatch(actual, expected, same_bits);
    return a == actual.end() ? "" : fmt::format("[{}] is {}, not {}", a - actual.begin(), *a, *b);
}

void write_text(const std::filesystem::path& path, std::string_view text) {
    std::ofstream(path, std::ios::binary) << text;
}

std::string read_text(const std::filesystem::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

} // namespace kiln::test

int main(int argc, char** argv) { // NOLINT(bugprone-exception-escape): a test that throws here should crash.
    const std::span arguments(argv, argc);
    for (const std::string_view argument : arguments) {
        if (argument.starts_with("--on=")) kiln::test::target = argument.substr(5);
    }
    if (const auto reason = kiln::test::obstacle(arguments)) {
        fmt::print("skipped: {}\n", *reason);
        return kiln::test::skipped;
    }
    const int status = doctest::Context(argc, argv).run();
    if (status != 0) fmt::print("KILN_TEST_SEED={}\n", kiln::test::seed());
    return status;
}
