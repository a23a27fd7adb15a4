#pragma once

#include <future>
#include <list>
#include <map>
#include <mutex>

#include "cache/digest.hpp"

namespace kiln::cache {

/// Keeps the most recently used values. Of the threads that want a missing one, only the first makes it.
template <class Value> class MemoryCache {
public:
    explicit MemoryCache(std::size_t capacity) : capacity_(capacity) {}

    bool contains(const Digest& key) {
        const std::scoped_lock lock(mutex_);
        return index_.contains(key);
    }

    /// If `make` throws, all who wait get the exception, and the next call tries again.
    template <class Make> Value find_or_make(const Digest& key, const Make& make) {
        Entries evicted; // Destroyed outside the lock: unloading a kernel may wait for the GPU.
        std::unique_lock lock(mutex_);
        if (const auto found = index_.find(key); found != index_.end()) {
            entries_.splice(entries_.begin(), entries_, found->second);
            const std::shared_future<Value> future = found->second->second;
            lock.unlock();
            return future.get();
        }
        std::promise<Value> promise;
        entries_.emplace_front(key, promise.get_future().share());
        index_[key] = entries_.begin();
        if (entries_.size() > capacity_) remove(entries_.back().first, evicted);
        lock.unlock();
        try {
            Value value = make();
            promise.set_value(value);
            return value;
        } catch (...) {
            promise.set_exception(std::current_exception());
            lock.lock();
            remove(key, evicted);
            throw;
        }
    }

private:
    using Entries = std::list<std::pair<Digest, std::shared_future<Value>>>;

    void remove(const Digest& key, Entries& into) {
        if (const auto entry = index_.extract(key)) into.splice(into.end(), entries_, entry.mapped());
    }

    std::size_t capacity_;
    std::mutex mutex_;
    Entries entries_;
    std::map<Digest, typename Entries::iterator> index_;
};

} // namespace kiln::cache
