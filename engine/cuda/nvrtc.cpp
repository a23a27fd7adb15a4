#include "cuda/nvrtc.hpp"

#include <algorithm>
#include <fstream>
#include <ranges>

#include <cuda.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include "cache/digest.hpp"
#include "cache/environment.hpp"
#include "cuda/shared_library.hpp"
#include "ir/float_environment.hpp"
#include "runtime/embedded.hpp"
#include "runtime/stopwatch.hpp"

namespace kiln::cuda {
namespace {

namespace fs = std::filesystem;

struct Header {
    const char* name;
    const char* const* text;
};

constexpr std::array headers{Header{"scalar_functions.cuh", &embedded::scalar_functions_cuh},
                             Header{"argument.cuh", &embedded::argument_cuh},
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

std::string builtins_name(int major, int minor) {
    return fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
}

} // namespace

// The size and the first page, which holds the build id, are the same wherever a release is installed.
std::string identify(const fs::path& library) {
    std::string start(4096, '\0');
    std::ifstream(library, std::ios::binary).read(start.data(), std::ssize(start));
    std::error_code ignored;
    return fmt::format("{} {} {}", CUDA_VERSION / 1000, fs::file_size(library, ignored),
                       cache::to_hex(cache::digest_of({start})));
}

class Nvrtc::Library : SharedLibrary {
public:
    explicit Library(const fs::path& path)
        : SharedLibrary(path, [](const char* cause) {
              return Error(Error::Kind::unavailable, fmt::format("cannot load NVRTC: {}", cause));
          }) {
        // NVRTC opens this by its bare name, which fails outside the loader's path unless it is already open.
        int major = 0;
        int minor = 0;
        nvrtcVersion(&major, &minor);
        open(path.parent_path() / builtins_name(major, minor));
    }

    [[nodiscard]] runtime::Compiler::Output compile(const Unit& unit, int architecture, Code code) const {
        const int known = newest_up_to(architecture);
        const bool is_cubin = code == Code::cubin && known == architecture;
        const std::string target =
            fmt::format("--gpu-architecture={}_{}", is_cubin ? "sm" : "compute", known);
        std::vector<const char*> options{target.c_str()};
        // NVRTC's own cache would start the driver, and hide under ours.
        if (CUDA_VERSION >= 12090) options.push_back("--no-cache");
        if (code == Code::lto) options.push_back("-dlto");
        for (const std::string& option : unit.options) options.push_back(option.c_str());
        std::vector<const char*> names;
        std::vector<const char*> texts;
        for (const auto& [name, text] : headers) {
            names.push_back(name);
            texts.push_back(*text);
        }
        for (const auto& [name, text] : unit.headers) {
            names.push_back(name.c_str());
            texts.push_back(text.c_str());
        }

        const ir::FloatEnvironment ieee;
        const Stopwatch watch;
        nvrtcProgram created = nullptr;
        check(nvrtcCreateProgram(&created, unit.text.c_str(), unit.name.c_str(),
                                 static_cast<int>(names.size()), texts.data(), names.data()));
        const auto destroy = [this](nvrtcProgram program) { nvrtcDestroyProgram(&program); };
        const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, decltype(destroy)> program(created,
                                                                                              destroy);
        const auto fetch = [&](auto get_size, auto get) {
            std::size_t size = 0;
            check(get_size(created, &size));
            std::string bytes(size, '\0');
            check(get(created, bytes.data()));
            return bytes;
        };
        const auto text = [](std::string bytes) {
            return bytes.erase(std::min(bytes.find('\0'), bytes.size()));
        };
        if (!unit.kernel.empty()) check(nvrtcAddNameExpression(created, unit.kernel.c_str()));
        const nvrtcResult result =
            nvrtcCompileProgram(created, static_cast<int>(options.size()), options.data());
        if (result != NVRTC_SUCCESS)
            check(result, text(fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog)), unit.blame);
        std::string output = is_cubin            ? fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN)
                             : code == Code::lto ? fetch(nvrtcGetLTOIRSize, nvrtcGetLTOIR)
                                                 : text(fetch(nvrtcGetPTXSize, nvrtcGetPTX));
        if (!unit.kernel.empty()) {
            const char* symbol = nullptr;
            check(nvrtcGetLoweredName(created, unit.kernel.c_str(), &symbol));
            output = fmt::format("{}\n{}", symbol, output);
        }
        return {std::move(output), watch.seconds()};
    }

private:
    void check(nvrtcResult result, const std::string& log = "",
               Error::Kind blame = Error::Kind::internal) const {
        if (result != NVRTC_SUCCESS)
            throw Error(blame, fmt::format("NVRTC: {}\n{}", nvrtcGetErrorString(result), log));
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
    KILN_IMPORT(nvrtcGetLTOIRSize);
    KILN_IMPORT(nvrtcGetLTOIR);
    KILN_IMPORT(nvrtcAddNameExpression);
    KILN_IMPORT(nvrtcGetLoweredName);
};

Nvrtc::Nvrtc() : path_(find_nvrtc()) {
    if (path_) identity_ = identify(*path_);
}

Nvrtc::~Nvrtc() = default;

fs::path Nvrtc::beside(const std::string& name) const {
    if (path_) return path_->parent_path() / name;
    throw Error(
        Error::Kind::unavailable,
        fmt::format("this kernel is not in the cache, and {} was not found; set KILN_NVRTC to its path",
                    nvrtc_name()));
}

bool Nvrtc::matches_build() const {
    std::error_code ignored;
    return path_ && fs::exists(beside(builtins_name(CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10)), ignored);
}

const Nvrtc::Library& Nvrtc::library() const {
    const std::scoped_lock lock(mutex_);
    if (library_ == nullptr) library_ = std::make_unique<Library>(beside(path_.value_or("").filename()));
    return *library_;
}

runtime::Compiler::Output Nvrtc::compile(const Unit& unit, int architecture, Code code) const {
    return library().compile(unit, architecture, code);
}

} // namespace kiln::cuda
