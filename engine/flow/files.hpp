#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

namespace kiln::flow {

/// From now on, a signal that ends the process first removes the files that are not yet whole.
void tidy_up_on_signals();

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
    void commit();

private:
    [[noreturn]] void fail() const;

    std::string name_;
    std::filesystem::path target_;
    std::filesystem::path partial_;
    std::FILE* stream_ = nullptr;
};

} // namespace kiln::flow
