#include "cli/compute.hpp"

#include "cli/console.hpp"

namespace kiln::cli {

Engine make_engine(Backend backend, Mode mode, const std::atomic<bool>* interrupt) {
    return Engine({.backend = backend, .mode = mode, .on_warning = warn, .interrupt = interrupt});
}

StatsFile::StatsFile(const std::string& path) {
    if (!path.empty()) file_.emplace(path);
}

void StatsFile::write(Backend backend, const Statistics& statistics, double kernel_seconds,
                      std::string_view more) {
    if (!file_) return;
    file_->write(fmt::format(
        R"({{"backend": "{}", "compiled": {}, "cache_hits": {}, "compiler_seconds": {:.9f}, "kernel_seconds": {:.9f}{}}})"
        "\n",
        name_of(backend), statistics.compiled, statistics.cache_hits, statistics.compiler_seconds,
        kernel_seconds, more));
    file_->commit();
}

} // namespace kiln::cli
