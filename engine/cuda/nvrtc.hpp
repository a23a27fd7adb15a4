#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "cuda/cuda.hpp"

namespace kiln::cuda {

/// What tells one release of a library from another, found without loading it.
std::string identify(const std::filesystem::path& library);

/// NVRTC, loaded at its first compile. Thread-safe.
class Nvrtc {
public:
    Nvrtc();
    ~Nvrtc();
    Nvrtc(const Nvrtc&) = delete;
    Nvrtc& operator=(const Nvrtc&) = delete;

    /// Nothing if it is not installed.
    [[nodiscard]] const std::optional<std::string>& identity() const { return identity_; }
    /// A file in its directory. Throws an Error if it is not installed.
    [[nodiscard]] std::filesystem::path beside(const std::string& name) const;
    /// Whether it is of the release that built Kiln's precompiled kernels, and so has their mathematics.
    [[nodiscard]] bool matches_build() const;

    /// Kiln's own headers may always be included.
    struct Unit {
        std::string text;
        std::vector<std::string> options;
        std::string name = "kiln.cu";
        std::map<std::string, std::string> headers = {};
        std::string kernel = {}; ///< If it is given, the output starts with a line that has its symbol.
        Error::Kind blame = Error::Kind::internal;
    };
    /// A GPU that is newer than NVRTC gets PTX for the newest one that NVRTC knows.
    [[nodiscard]] runtime::Compiler::Output compile(const Unit& unit, int architecture, Code code) const;

private:
    class Library;
    const Library& library() const;

    std::optional<std::filesystem::path> path_;
    std::optional<std::string> identity_;
    mutable std::mutex mutex_;
    mutable std::unique_ptr<Library> library_;
};

} // namespace kiln::cuda
