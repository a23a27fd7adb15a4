#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

namespace kiln::flow {

/// From now on, a signal that ends the process first removes the files that are not yet whole.
void tidy_up_on_signals();

/// Makes the directories that a file needs, and returns its path.
std::string with_directories(const std::filesystem::path& path);

/// Waits until a file, or a directory's entries, would outlast a loss of power.
void make_durable(const std::filesystem::path& path);

/// A file that takes its name only once it is whole, so a failure leaves the old one as it was.
/// Devices and pipes are written directly.
class OutputFile {
public:
    explicit OutputFile(const std::string& path);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    [[nodiscard]] std::FILE* stream() const { return stream_; }
    void write(std::string_view bytes);
    /// From where it is.
    void seek(std::int64_t offset);
    void commit();

private:
    [[noreturn]] void fail() const;

    std::string name_;
    std::filesystem::path target_;
    std::filesystem::path partial_;
    std::FILE* stream_ = nullptr;
};

} // namespace kiln::flow
