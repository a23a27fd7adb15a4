#include <algorithm>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <ranges>

#include <cuda.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include "cache/digest.hpp"
#include "cache/environment.hpp"
#include "cuda/cuda.hpp"
#include "cuda/program_printer.hpp"
#include "cuda/shared_library.hpp"
#include "cuda/source.hpp"
#include "ir/float_environment.hpp"
#include "ir/print.hpp"
#include "runtime/embedded.hpp"
#include "runtime/stopwatch.hpp"

namespace kiln::cuda {
namespace {

namespace fs = std::filesystem;

// No contraction keeps formulas as written. NVRTC's own cache would start the driver, and hide under ours.
constexpr std::array fixed_options{"--std=c++17", "--fmad=false",
#if CUDA_VERSION >= 12040
                                   "--minimal",
#endif
#if CUDA_VERSION >= 12090
                                   "--no-cache",
#endif
                                   "--disable-warnings"};

std::vector<const char*> options_for(const ir::Plan& plan) {
    std::vector<const char*> options(fixed_options.begin(), fixed_options.end());
    if (is_too_large_to_optimise(plan)) options.push_back("--ptxas-options=-O0");
    return options;
}

struct Header {
    const char* name;
    const char* const* text;
};

constexpr std::array headers{Header{"scalar_functions.cuh", &embedded::scalar_functions_cuh},
                             Header{"elementary.cuh", &embedded::elementary_cuh},
                             Header{"reduction.cuh", &embedded::reduction_cuh},
                             Header{"traversals.cuh", &embedded::traversals_cuh},
                             Header{"links.cuh", &embedded::links_cuh},
                             Header{"cells.cuh", &embedded::cells_cuh},
                             Header{"march.cuh", &embedded::march_cuh},
                             Header{"pace.cuh", &embedded::pace_cuh},
                             Header{"resident.cuh", &embedded::resident_cuh}};

std::string nvrtc_name() { return fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000); }

/// Where NVRTC is, without loading it. KILN_NVRTC names the file, and then nothing else is tried.
std::optional<fs::path> find_nvrtc() {
    std::vector<fs::path> candidates{environment_variable("KILN_NVRTC")};
    if (candidates.front().empty()) {
        const std::string home = environment_variable("CUDA_HOME");
        const std::string directories =
            fmt::format("{}:{}:{}:/usr/local/cuda/lib64:/usr/lib/x86_64-linux-gnu",
                        environment_variable("LD_LIBRARY_PATH"), home.empty() ? "" : home + "/lib64",
                        KILN_CUDA_LIBRARY_DIR);
        for (const auto directory : std::views::split(directories, ':')) {
            if (!directory.empty())
                candidates.push_back(fs::path(directory.begin(), directory.end()) / nvrtc_name());
        }
    }
    for (const fs::path& candidate : candidates) {
        std::error_code error;
        fs::path path = fs::canonical(candidate, error);
        if (!error && fs::is_regular_file(path, error)) return path;
    }
    return std::nullopt;
}

/// The size and the first page, which holds the build id, are the same wherever a release is installed.
std::string identify(const fs::path& library) {
    std::string start(4096, '\0');
    std::ifstream(library, std::ios::binary).read(start.data(), std::ssize(start));
    std::error_code ignored;
    return fmt::format("{} {} {}", nvrtc_name(), fs::file_size(library, ignored),
                       cache::to_hex(cache::digest_of({start})));
}

class Nvrtc : SharedLibrary {
public:
    explicit Nvrtc(const fs::path& path)
        : SharedLibrary(path, [](const char* cause) {
              return Error(Error::Kind::unavailable, fmt::format("cannot load NVRTC: {}", cause));
          }) {
        // NVRTC opens this by its bare name, which fails outside the loader's path unless it is already open.
        int major = 0;
        int minor = 0;
        nvrtcVersion(&major, &minor);
        open(path.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
    }

    /// A GPU that is newer than NVRTC gets PTX for the newest one that NVRTC knows.
    [[nodiscard]] runtime::Compiler::Output compile(const ir::Plan& plan, int architecture, Code code) const {
        const std::string source = print_source(plan);
        const int known = newest_up_to(architecture);
        const bool is_cubin = code == Code::cubin && known == architecture;
        const std::string target =
            fmt::format("--gpu-architecture={}_{}", is_cubin ? "sm" : "compute", known);
        std::vector<const char*> options = options_for(plan);
        options.push_back(target.c_str());
        std::array<const char*, headers.size()> names{};
        std::array<const char*, headers.size()> texts{};
        std::ranges::transform(headers, names.begin(), &Header::name);
        std::ranges::transform(headers, texts.begin(), [](const Header& header) { return *header.text; });

        const ir::FloatEnvironment ieee;
        const Stopwatch watch;
        nvrtcProgram created = nullptr;
        check(nvrtcCreateProgram(&created, source.c_str(), "kiln.cu", names.size(), texts.data(),
                                 names.data()));
        const auto destroy = [this](nvrtcProgram program) { nvrtcDestroyProgram(&program); };
        const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, decltype(destroy)> program(created,
                                                                                              destroy);
        const auto fetch = [&](auto get_size, auto get) {
            std::size_t size = 0;
            check(get_size(program.get(), &size));
            std::string bytes(size, '\0');
            check(get(program.get(), bytes.data()));
            return bytes;
        };
        const auto text = [](std::string bytes) {
            return bytes.erase(std::min(bytes.find('\0'), bytes.size()));
        };
        const nvrtcResult result =
            nvrtcCompileProgram(program.get(), static_cast<int>(options.size()), options.data());
        if (result != NVRTC_SUCCESS) check(result, text(fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog)));
        std::string output =
            is_cubin ? fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN) : text(fetch(nvrtcGetPTXSize, nvrtcGetPTX));
        return {std::move(output), watch.seconds()};
    }

private:
    void check(nvrtcResult result, const std::string& log = "") const {
        if (result != NVRTC_SUCCESS)
            throw Error(Error::Kind::internal,
                        fmt::format("NVRTC: {}\n{}", nvrtcGetErrorString(result), log));
    }

    [[nodiscard]] int newest_up_to(int architecture) const {
        int count = 0;
        check(nvrtcGetNumSupportedArchs(&count));
        std::vector<int> known(count);
        check(nvrtcGetSupportedArchs(known.data()));
        const auto above = std::ranges::upper_bound(known, architecture);
        if (above == known.begin()) {
            throw Error(Error::Kind::unavailable,
                        fmt::format("the GPU is sm_{}, but {} compiles only for sm_{} and later",
                                    architecture, nvrtc_name(), known.front()));
        }
        return *std::prev(above);
    }

    KILN_IMPORT(nvrtcVersion);
    KILN_IMPORT(nvrtcGetErrorString);
    KILN_IMPORT(nvrtcGetNumSupportedArchs);
    KILN_IMPORT(nvrtcGetSupportedArchs);
    KILN_IMPORT(nvrtcCreateProgram);
    KILN_IMPORT(nvrtcDestroyProgram);
    KILN_IMPORT(nvrtcCompileProgram);
    KILN_IMPORT(nvrtcGetProgramLogSize);
    KILN_IMPORT(nvrtcGetProgramLog);
    KILN_IMPORT(nvrtcGetCUBINSize);
    KILN_IMPORT(nvrtcGetCUBIN);
    KILN_IMPORT(nvrtcGetPTXSize);
    KILN_IMPORT(nvrtcGetPTX);
};

class Compiler final : public runtime::Compiler {
public:
    Compiler(int architecture, Code code) : architecture_(architecture), code_(code), path_(find_nvrtc()) {
        if (path_) identity_ = identify(*path_);
    }

    [[nodiscard]] ir::Target target() const override { return cuda::target; }
    [[nodiscard]] std::optional<std::string> identity() const override { return identity_; }

    [[nodiscard]] std::string recipe(const ir::Plan& plan) const override {
        return fmt::format("cuda {} {} {} {} {} {}\n{}", embedded::generator_digest, architecture_,
                           static_cast<int>(code_), fmt::join(options_for(plan), " "), plan.first_parameter,
                           plan.slot_count, ir::print_stages(plan));
    }

    [[nodiscard]] Output compile(const ir::Plan& plan) const override {
        return nvrtc().compile(plan, architecture_, code_);
    }

private:
    const Nvrtc& nvrtc() const {
        if (!path_) {
            throw Error(
                Error::Kind::unavailable,
                fmt::format(
                    "this kernel is not in the cache, and {} was not found; set KILN_NVRTC to its path",
                    nvrtc_name()));
        }
        const std::scoped_lock lock(mutex_);
        return nvrtc_ ? *nvrtc_ : nvrtc_.emplace(*path_);
    }

    int architecture_;
    Code code_;
    std::optional<fs::path> path_;
    std::optional<std::string> identity_;
    mutable std::mutex mutex_;
    mutable std::optional<Nvrtc> nvrtc_;
};

} // namespace

std::unique_ptr<runtime::Compiler> make_compiler(int architecture, Code code) {
    return std::make_unique<Compiler>(architecture, code);
}

} // namespace kiln::cuda
