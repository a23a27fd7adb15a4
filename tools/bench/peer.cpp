#include "bench/peer.hpp"

#include <algorithm>
#include <fstream>
#include <numbers>
#include <utility>

#include "bench/embedded.hpp"
#include "bench/process.hpp"
#include "bench/temporary_directory.hpp"
#include "cli/console.hpp"
#include "runtime/read_file.hpp"

namespace kiln::bench {
namespace {

/// The formulas as C++, with their constants as literals and common subexpressions written once.
std::string written_out(const Engine& engine, const std::vector<Case>& cases) {
    std::string text;
    std::vector<std::string> names;
    for (const Case& each : cases) {
        names.push_back(fmt::format("formula_{}", names.size()));
        text += fmt::format("#define formula {}\n{}#undef formula\n", names.back(),
                            each.in(engine).emit(Listing::cpp, Reduction::sum, {0, 0, 0}));
    }
    return fmt::format("{}#define KILN_FORMULAS {}\n", text, fmt::join(names, ", "));
}

} // namespace

void Peer::build(const std::string& name, std::vector<std::string> command, const std::vector<File>& files,
                 const std::filesystem::path& output) {
    const std::filesystem::path directory = output.parent_path();
    for (const File& file : files) {
        create_directories((directory / file.name).parent_path());
        std::ofstream(directory / file.name) << file.text;
    }
    command.insert(command.begin() + 1, {directory / files.front().name, "-I" + directory.string(),
                                         "-std=c++20", "-O3", "-o", output});
    if (const int status = run_process(command, directory / "out", directory / "log"); status != 0) {
        refuse("cannot build the peer {}: {} ended with status {}\n{:.2000}", name, command.front(), status,
               read_file(directory / "log"));
    }
}

Peer::Peer(std::string name, std::vector<std::string> command, const std::vector<File>& files)
    : name_(std::move(name)) {
    const TemporaryDirectory directory;
    command.emplace_back("-shared");
    build(name_, std::move(command), files, directory.path() / "peer.so");
    library_ = dlopen((directory.path() / "peer.so").c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) refuse("cannot load the peer {}: {}", name_, dlerror());
}

Peer Peer::executor() {
    return {"an executor",
            {"nvcc", "-Xcompiler", "-fPIC", "-arch=native"},
            {{"executor.cu", embedded::executor_cu},
             {"kiln/executor.hpp", embedded::executor_hpp},
             {"kiln/detail/bytecode.cuh", embedded::bytecode_cuh},
             {"kiln/detail/machine.cuh", embedded::machine_cuh},
             {"kiln/detail/functions.inc", embedded::functions_inc},
             {"kiln/detail/elementary.cuh", embedded::elementary_cuh},
             {"kiln/detail/scalar_functions.cuh", embedded::scalar_functions_cuh}}};
}

std::string Peer::app_for_linking() {
    const TemporaryDirectory directory;
    build("an app", {"nvcc", "-fatbin", "-rdc=true", "-gencode=arch=compute_75,code=lto_75"},
          {{"app.cu", embedded::app_cu}}, directory.path() / "app.fatbin");
    return read_file(directory.path() / "app.fatbin");
}

Peer Peer::native(const Engine& engine, const std::vector<Case>& cases) {
    return {"g++",
            {"g++", "-fPIC", "-march=native"},
            {{"native.cpp", embedded::native_cpp}, {"formulas.hpp", written_out(engine, cases)}}};
}

Peer Peer::handwritten_cuda(const Engine& engine, const std::vector<Case>& cases) {
    return {"nvcc",
            {"nvcc", "-Xcompiler", "-fPIC", "-arch=native"},
            {{"handwritten.cu", embedded::handwritten_cu}, {"formulas.hpp", written_out(engine, cases)}}};
}

Peer Peer::plain_moves(const Engine& engine) {
    if (engine.backend() == Backend::cuda)
        return {"a thread a site",
                {"nvcc", "-Xcompiler", "-fPIC", "-arch=native"},
                {{"moves.cu", embedded::moves_cu}}};
    return {"an OpenMP loop",
            {"g++", "-fPIC", "-march=native", "-fopenmp"},
            {{"moves.cpp", embedded::moves_cpp}}};
}

Peer Peer::pvfmm(const std::string& file) {
    return {"pvfmm",
            {"nvcc", "-Xcompiler", "-fPIC", "-arch=native"},
            {{"pvfmm.cu", read_file(file)}, {"fmm_pts_gpu.hpp", ""}}};
}

Peer Peer::lbmpy(const std::string& python, const LatticeOptions& box) {
    const TemporaryDirectory directory;
    std::vector<std::string> command{python, "-c", embedded::lbmpy_kernels_py, box.descriptor.name(),
                                     box.precision == Precision::f32 ? "f32" : "f64"};
    for (const std::int64_t extent : box.size) command.push_back(std::to_string(extent));
    if (const int status = run_process(command, directory.path() / "out", directory.path() / "log");
        status != 0)
        refuse("cannot run lbmpy: {} ended with status {}\n{:.2000}", python, status,
               read_file(directory.path() / "log"));
    // The fast arithmetic is lbmpy's default. Unlike -ffast-math, these flags do not change the process's
    // rounding.
    return {"lbmpy",
            {"g++", "-fPIC", "-march=native", "-fopenmp", "-fassociative-math", "-freciprocal-math",
             "-fno-signed-zeros", "-fno-trapping-math", "-ffinite-math-only"},
            {{"lbmpy.cpp", read_file(directory.path() / "out")}}};
}

Peer Peer::amrex(const std::string& prefix, const std::vector<Case>& cases, bool on_gpu) {
    const std::string root = std::filesystem::absolute(prefix);
    using Words = std::vector<std::string>;
    Words command =
        on_gpu ? Words{"nvcc", "-arch=native", "--expt-relaxed-constexpr", "-Xcompiler", "-fPIC,-fopenmp"}
               : Words{"g++", "-fPIC", "-march=native", "-fopenmp"};
    command.insert(command.end(), {"-DNDEBUG", "-I" + root + "/include", "-L" + root + "/lib", "-lamrex",
                                   "-Xlinker", "-rpath=" + root + "/lib"});
    Peer peer("amrex::Parser", command, {{on_gpu ? "amrex.cu" : "amrex.cpp", embedded::amrex_cpp}});
    for (const Case& each : cases) {
        std::vector<const char*> names;
        names.reserve(each.variables.size() + each.constants.size() + 1);
        std::vector<double> values;
        for (const std::string& variable : each.variables) names.push_back(variable.c_str());
        for (const Constant& constant : each.constants) {
            names.push_back(constant.name.c_str());
            values.push_back(constant.value.real());
        }
        if (std::ranges::count(names, std::string_view("pi")) == 0) {
            names.push_back("pi");
            values.push_back(std::numbers::pi);
        }
        peer.bind("peer_define", each.text.c_str(), std::as_const(names).data(), std::as_const(values).data(),
                  static_cast<int>(values.size()))();
    }
    return peer;
}

} // namespace kiln::bench
