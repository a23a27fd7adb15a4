// Builds an app's kernel with formulas in it: from source by NVRTC, or from LTO IR by nvJitLink.
#include <algorithm>
#include <regex>

#include <cuda.h>
#include <fmt/ranges.h>
#include <nvJitLink.h>

#include "cuda/nvrtc.hpp"
#include "cuda/shared_library.hpp"
#include "cuda/source.hpp"
#include "ir/float_environment.hpp"
#include "runtime/embedded.hpp"
#include "runtime/refuse.hpp"
#include "runtime/stopwatch.hpp"

namespace kiln::cuda {
namespace {

std::string linker_name() { return fmt::format("libnvJitLink.so.{}", CUDA_VERSION / 1000); }

class Linker : SharedLibrary {
public:
    explicit Linker(const std::filesystem::path& path)
        : SharedLibrary(path, [](const char* cause) {
              return Error(Error::Kind::unavailable, fmt::format("cannot load nvJitLink: {}", cause));
          }) {}

    [[nodiscard]] std::string link(std::string_view app, std::string_view formulas, int architecture) const {
        const std::string target = fmt::format("-arch=sm_{}", architecture);
        std::array options{"-lto", "-no-cache", target.c_str()};
        nvJitLinkHandle created = nullptr;
        const nvJitLinkResult result = nvJitLinkCreate(&created, options.size(), options.data());
        const auto destroy = [this](nvJitLinkHandle handle) { nvJitLinkDestroy(&handle); };
        const std::unique_ptr<std::remove_pointer_t<nvJitLinkHandle>, decltype(destroy)> handle(created,
                                                                                                destroy);
        const auto check = [&](nvJitLinkResult outcome) {
            std::size_t size = 0;
            if (created != nullptr) nvJitLinkGetErrorLogSize(created, &size);
            std::string log(size, '\0');
            if (size > 0) nvJitLinkGetErrorLog(created, log.data());
            log.erase(std::min(log.find('\0'), log.size()));
            // It may report an undefined symbol in its log alone.
            if (outcome != NVJITLINK_SUCCESS || !log.empty())
                refuse("cannot link the app's code for sm_{} (nvJitLink's error {}). It must be built with "
                       "-dlto for this GPU or an "
                       "older one, and declare each formula with its name and types\n{}",
                       architecture, static_cast<int>(outcome), log);
        };
        check(result);
        check(nvJitLinkAddData(created, NVJITLINK_INPUT_ANY, app.data(), app.size(), "app"));
        check(nvJitLinkAddData(created, NVJITLINK_INPUT_LTOIR, formulas.data(), formulas.size(), "formulas"));
        check(nvJitLinkComplete(created));
        std::size_t size = 0;
        check(nvJitLinkGetLinkedCubinSize(created, &size));
        std::string cubin(size, '\0');
        check(nvJitLinkGetLinkedCubin(created, cubin.data()));
        return cubin;
    }

private:
    KILN_IMPORT(nvJitLinkCreate);
    KILN_IMPORT(nvJitLinkDestroy);
    KILN_IMPORT(nvJitLinkAddData);
    KILN_IMPORT(nvJitLinkComplete);
    KILN_IMPORT(nvJitLinkGetLinkedCubinSize);
    KILN_IMPORT(nvJitLinkGetLinkedCubin);
    KILN_IMPORT(nvJitLinkGetErrorLogSize);
    KILN_IMPORT(nvJitLinkGetErrorLog);
};

/// A file that the key does not cover could change, and the cache would still hit.
void require_no_files(const KernelSource& source) {
    constexpr std::array ways{"-I", "--include-path", "-include", "--pre-include"};
    for (const std::string& option : source.options) {
        if (std::ranges::any_of(ways, [&](const char* way) { return option.starts_with(way); }))
            refuse("the option '{}' reads files that the cache cannot see; give their text in the source's "
                   "headers",
                   option);
    }
    const std::regex absolute(R"(include[ \t]*["<]/)");
    const auto check = [&](const std::string& name, const std::string& text) {
        if (std::regex_search(text, absolute))
            refuse("{} includes a file by its path, which the cache cannot see; give its text in the "
                   "source's headers",
                   name);
    };
    check(source.name, source.text);
    for (const auto& [name, text] : source.headers) check(name, text);
}

std::string from_source(const Nvrtc& nvrtc, const AppProgram& program, int architecture) {
    const KernelSource& source = *program.source;
    require_no_files(source);
    Nvrtc::Unit unit{fmt::format("{}\n#include \"argument.cuh\"\nextern \"C\" {{ __device__ "
                                 "kiln::detail::Signature<decltype({})> {}{{}}; }}\n",
                                 source.text, program.kernel, signature_symbol),
                     {"--pre-include=kiln_formulas.cuh", "--no-source-include",
                      "-I" + nvrtc.beside("../include").string(),
                      "-I" + nvrtc.beside("../include/cccl").string()},
                     source.name,
                     source.headers,
                     program.kernel,
                     Error::Kind::argument};
    unit.headers["kiln_formulas.cuh"] = program.formulas;
    unit.options.insert(unit.options.end(), source.options.begin(), source.options.end());
    return nvrtc.compile(unit, architecture, Code::cubin).code;
}

} // namespace

AppBuild build_for(const AppProgram& program, int architecture) {
    const auto nvrtc = std::make_shared<const Nvrtc>();
    AppBuild build{.recipe = fmt::format("app {} {} {:?} {:?}", embedded::generator_digest, architecture,
                                         program.kernel, program.formulas),
                   .identity = nvrtc->identity()};
    if (const KernelSource* const source = program.source) {
        build.recipe +=
            fmt::format(" {:?} {:?} {} {}", source->name, source->text, source->headers, source->options);
    } else {
        build.recipe.append(" linked with ").append(program.linked);
        if (build.identity) *build.identity += ", " + identify(nvrtc->beside(linker_name()));
    }
    build.compile = [nvrtc, &program, architecture]() -> runtime::Compiler::Output {
        const ir::FloatEnvironment ieee;
        const Stopwatch watch;
        if (program.source != nullptr) return {from_source(*nvrtc, program, architecture), watch.seconds()};
        const std::string formulas =
            nvrtc
                ->compile({.text = program.formulas, .options = {}, .blame = Error::Kind::argument},
                          architecture, Code::lto)
                .code;
        return {program.kernel + '\n' +
                    Linker(nvrtc->beside(linker_name())).link(program.linked, formulas, architecture),
                watch.seconds()};
    };
    return build;
}

} // namespace kiln::cuda
