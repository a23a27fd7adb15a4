#include "flow/files.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <random>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "runtime/refuse.hpp"

namespace kiln::flow {

namespace fs = std::filesystem;

namespace {

// NOLINTNEXTLINE(*-avoid-non-const-global-variables): a signal handler can reach nothing else.
std::array<std::atomic<const char*>, 16> unfinished;

void replace_unfinished(const char* from, const char* to) {
    for (auto& entry : unfinished) {
        if (const char* expected = from; entry.compare_exchange_strong(expected, to)) return;
    }
}

extern "C" void remove_unfinished(int number) {
    for (const char* const path : unfinished) {
        if (path != nullptr) unlink(path);
    }
    static_cast<void>(std::signal(number, SIG_DFL));
    static_cast<void>(std::raise(number));
}

} // namespace

void tidy_up_on_signals() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
        if (std::signal(number, remove_unfinished) == SIG_IGN)
            static_cast<void>(std::signal(number, SIG_IGN));
    }
}

std::string with_directories(const fs::path& path) {
    std::error_code error;
    if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
    if (error) refuse("cannot make the directory {}: {}", path.parent_path().string(), error.message());
    return path;
}

void make_durable(const fs::path& path) {
    const int file = open(path.empty() ? "." : path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const int error = file < 0 || fsync(file) != 0 ? errno : 0;
    if (file >= 0) close(file);
    if (error != 0 && error != EINVAL) refuse("cannot write {}: {}", path.string(), std::strerror(error));
}

OutputFile::OutputFile(const std::string& path) : name_(path), target_(path) {
    std::error_code error;
    const fs::file_status status = fs::status(target_, error);
    if (fs::is_regular_file(status)) target_ = fs::canonical(target_); // Writes through a link.
    if (fs::is_regular_file(status) || !fs::exists(status)) {
        partial_ =
            fs::path(target_).replace_filename(fmt::format(".kiln-{:08x}.partial", std::random_device()()));
    }
    stream_ = partial_.empty() ? std::fopen(path.c_str(), "wb") : std::fopen(partial_.c_str(), "wbx");
    if (stream_ == nullptr) fail();
    if (!partial_.empty()) replace_unfinished(nullptr, partial_.c_str());
    if (fs::is_regular_file(status)) fs::permissions(partial_, status.permissions(), error);
}

OutputFile::~OutputFile() {
    if (stream_ != nullptr) static_cast<void>(std::fclose(stream_));
    std::error_code ignored;
    if (!partial_.empty()) fs::remove(partial_, ignored);
    replace_unfinished(partial_.c_str(), nullptr);
}

void OutputFile::fail() const { refuse("cannot write {}: {}", name_, std::strerror(errno)); }

void OutputFile::write(std::string_view bytes) {
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail();
}

void OutputFile::seek(std::int64_t offset) {
    if (fseeko(stream_, offset, SEEK_CUR) != 0) fail();
}

void OutputFile::commit() {
    if (std::fclose(std::exchange(stream_, nullptr)) != 0) fail();
    if (!partial_.empty() && std::rename(partial_.c_str(), target_.c_str()) != 0) fail();
}

} // namespace kiln::flow
