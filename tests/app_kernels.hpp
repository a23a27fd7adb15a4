// What an app would write in CUDA around Kiln's tables and executors.
#pragma once

#include <cstddef>

#include <kiln/executor.hpp>
#include <kiln/layout.hpp>

namespace kiln::test {

// Each launches a kernel in `stream` and waits for it. They give -1 where they meet a null pointer.
double read_table(FieldTable table, std::size_t field, std::int64_t component, std::int64_t site,
                  void* stream);
double read_view(const ColumnView& view, std::int64_t component, std::int64_t site, void* stream);

/// On `count` points of sixteen values each, a thread for each. It waits.
template <class T>
void execute(Executor<16, T> formula, const T* points, T* values, std::int64_t* is_sound, int count);

/// The product of two values, on the host and on the GPU, where it counts its calls.
struct Tally {
    double (*on_host)(double, double);
    double (*on_device)(double, double);
};
Tally tally_addresses();
int tally_calls();

/// Holds up a stream while it lives, or for some seconds.
class Gate {
public:
    explicit Gate(void* stream);
    ~Gate();
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;

private:
    int* is_open_ = nullptr;
};

} // namespace kiln::test
