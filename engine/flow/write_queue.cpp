#include "flow/write_queue.hpp"

#include <unistd.h>

namespace kiln::flow {
namespace {

constexpr std::size_t job_bytes = 1 << 12;

/// An eighth of the memory that is free.
std::size_t budget() { return sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE) / 8; }

} // namespace

WriteQueue::~WriteQueue() {
    {
        const std::scoped_lock lock(mutex_);
        is_ending_ = true;
    }
    changed_.notify_all();
    worker_.join();
}

void WriteQueue::wait_until(const std::function<bool()>& is_ready) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, is_ready);
    if (failure_) std::rethrow_exception(failure_);
}

void WriteQueue::push(std::size_t bytes, std::function<void()> job) {
    wait_until([&, most = std::min(budget(), std::size_t{8} << 30)] { return bytes_ <= most; });
    const std::scoped_lock lock(mutex_);
    bytes_ += jobs_.emplace_back(Job{bytes + job_bytes, std::move(job)}).bytes;
    changed_.notify_all();
}

void WriteQueue::drain() {
    wait_until([&] { return bytes_ == 0; });
}
void WriteQueue::check() {
    wait_until([] { return true; });
}

void WriteQueue::work() {
    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [&] { return is_ending_ || !jobs_.empty(); });
        if (jobs_.empty()) return;
        Job job = std::move(jobs_.front());
        jobs_.pop_front();
        std::exception_ptr failure = failure_;
        lock.unlock();
        try {
            if (!failure) job.run();
        } catch (...) {
            failure = std::current_exception();
        }
        job.run = nullptr;
        lock.lock();
        failure_ = failure;
        bytes_ -= job.bytes;
        changed_.notify_all();
    }
}

} // namespace kiln::flow
