#pragma once

#include "cli/options.hpp"
#include "flow/files.hpp"

namespace kiln::cli {

Engine make_engine(Backend backend, Mode mode = Mode::automatic,
                   const std::atomic<bool>* interrupt = nullptr);

inline std::string_view name_of(Backend backend) { return backend == Backend::cuda ? "cuda" : "host"; }

/// Writes the file of --stats, if there is one. It is opened first, so that a bad path wastes no work.
class StatsFile {
public:
    explicit StatsFile(const std::string& path);
    /// `more` is further members, each after a comma.
    void write(Backend backend, const Statistics& statistics, double kernel_seconds,
               std::string_view more = "");

private:
    std::optional<flow::OutputFile> file_;
};

} // namespace kiln::cli
