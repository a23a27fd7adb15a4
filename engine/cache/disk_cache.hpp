#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include <kiln/cache.hpp>

#include "cache/digest.hpp"

namespace kiln::cache {

using Warn = std::function<void(std::string_view)>;

/// One file for each key, shared by any number of threads and processes without locks. No fault of the
/// file system is an error: a read misses, and a write warns once.
class DiskCache {
public:
    DiskCache(CacheOptions options, Warn warn) : options_(std::move(options)), warn_(std::move(warn)) {}

    /// The payload, if the entry is whole and `compiler` made it. Without a `compiler`, any will do.
    std::optional<std::string> load(const Digest& key, const std::optional<std::string>& compiler);

    void store(const Digest& key, std::string_view compiler, std::string_view payload);

    /// Whether there is a directory that may be trusted.
    bool is_usable();

private:
    bool create_directory();
    void account(std::int64_t bytes) const;
    void warn_once(std::string_view cause);

    CacheOptions options_;
    Warn warn_;
    std::atomic<bool> warned_ = false;
};

} // namespace kiln::cache
