#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace kiln::flow {

/// Runs jobs in order on a thread of its own. After one has thrown it drops the rest, and its functions throw
/// that.
class WriteQueue {
public:
    WriteQueue() : worker_([this] { work(); }) {}
    /// Finishes the jobs that it has.
    ~WriteQueue();
    WriteQueue(const WriteQueue&) = delete;
    WriteQueue& operator=(const WriteQueue&) = delete;

    /// It waits while the jobs hold too much memory.
    void push(std::size_t bytes, std::function<void()> job);
    void drain();
    /// Throws a job's failure, if there has been one.
    void check();

private:
    struct Job {

        std::size_t bytes;
        std::function<void()> run;
    };

    void work();
    void wait_until(const std::function<bool()>& is_ready);

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Job> jobs_;
    std::size_t bytes_ = 0; ///< Of the jobs that wait or run.
    std::exception_ptr failure_;
    bool is_ending_ = false;
    std::thread worker_;
};

} // namespace kiln::flow
