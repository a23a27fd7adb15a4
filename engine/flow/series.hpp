#pragma once

#include <kiln/flow.hpp>

namespace kiln::flow {

constexpr std::array<std::string_view, 4> total_names{"integral", "min", "max", "mean"};

/// Some columns of a series, and what gives their values at the lattice's step.
struct Gauge {
    std::vector<std::string> columns;
    std::function<std::vector<double>()> read;
};

/// `key` is the series's, for errors.
std::vector<Gauge> gauges_of(const Lattice& lattice, const Case& flow, const Series& series,
                             const std::string& key);

/// Writes a series, a row at a time.
class SeriesWriter {
public:
    SeriesWriter(const Lattice& lattice, const Case& flow, std::size_t number);

    /// A resumed file keeps its whole rows before the lattice's step.
    void begin(bool is_resumed);
    /// If a row is due.
    void write();
    /// Of the rows in the file.
    [[nodiscard]] std::vector<Summary> summarise() const;
    [[nodiscard]] const std::string& path() const { return path_; }

private:
    void append(std::string_view text, const char* mode = "ab") const;

    const Lattice& lattice_;
    const Case& case_;
    const Series& series_;
    std::vector<Gauge> gauges_;
    std::vector<std::string> columns_;
    std::string path_;
};

} // namespace kiln::flow
