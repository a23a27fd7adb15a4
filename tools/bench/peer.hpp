#pragma once

#include <dlfcn.h>

#include "bench/cases.hpp"

namespace kiln::bench {

/// One of peers/, compiled on this machine and loaded, so that it runs on Kiln's own arrays.
/// The functions that make one throw an Error with the compiler's log if they cannot.
class Peer {
public:
    static Peer native(const Engine& engine, const std::vector<Case>& cases);
    static Peer handwritten_cuda(const Engine& engine, const std::vector<Case>& cases);
    static Peer amrex(const std::string& prefix, const std::vector<Case>& cases, bool on_gpu);
    /// These two are what an app would build around Kiln. The second is a fatbin.
    static Peer executor();
    static std::string app_for_linking();

    static Peer plain_moves(const Engine& engine);
    /// From pvfmm's own fmm_pts_gpu.cu.
    static Peer pvfmm(const std::string& file);
    /// Its kernels for this box, which `python` generates.
    static Peer lbmpy(const std::string& python, const LatticeOptions& box);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] bool has(const char* function) const { return dlsym(library_, function) != nullptr; }

    /// The argument types must be exactly those of the function.
    template <class... Arguments>
    [[nodiscard]] auto bind(const char* function, Arguments... arguments) const {
        return [target = reinterpret_cast<void (*)(Arguments...)>(dlsym(library_, function)), arguments...] {
            target(arguments...);
        };
    }

private:
    struct File {
        std::string name;
        std::string text;
    };
    /// These compile the first of `files`.
    static void build(const std::string& name, std::vector<std::string> command,
                      const std::vector<File>& files, const std::filesystem::path& output);
    Peer(std::string name, std::vector<std::string> command, const std::vector<File>& files);

    std::string name_;
    void* library_;
};

} // namespace kiln::bench
