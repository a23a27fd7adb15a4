#pragma once

#include <kiln/flow.hpp>

#include "flow/document.hpp"

namespace kiln::flow {

template <class Read> auto each(const std::vector<Entry>& entries, const Read& read) {
    std::vector<std::invoke_result_t<Read, const Entry&>> values;
    std::ranges::transform(entries, std::back_inserter(values), read);
    return values;
}

/// Gives the entry's place to what `action` throws.
template <class Action> auto within(const Entry& entry, const Action& action) try {
    return action();
} catch (const Error& error) {
    entry.fail("{}", error.what());
}

/// Makes a Case of a document.
class CaseReader {
public:
    CaseReader(const Entry& root, std::filesystem::path directory) : root_(root) {
        case_.directory = std::move(directory);
    }

    Case read() &&;

private:
    LatticeOptions& options() { return case_.lattice; }
    [[nodiscard]] std::vector<Entry> tables(std::string_view key) const;

    // case_values.cpp. A value is a number, or a formula of the constants.
    void read_constants(const Entry& table);
    double value(const Entry& entry);
    double positive(const Entry& entry);
    double positive_or(const Entry& table, std::string_view key, double otherwise);
    std::int64_t whole_number(const Entry& entry, std::int64_t least);
    /// With a component for each of `count` axes; zeros if the key is missing.
    std::array<double, 3> point(const Entry& table, std::string_view key, std::size_t count);
    /// A time in the case's units, as the nearest step.
    std::int64_t steps_in(const Entry& time, std::int64_t least);
    /// From whichever key the table has.
    std::optional<std::int64_t> steps_at(const Entry& table, std::string_view steps, std::string_view time,
                                         std::int64_t least);

    // case_units.cpp
    void read_units(const Entry& table);
    void check_stability(const Entry& table);

    // case_file.cpp
    Descriptor descriptor(const Entry& entry);
    void read_lattice(const Entry& table);
    void read_fluid(const Entry& table);
    void read_scalar(const Entry& table);
    double mean_of(const Entry& initial);
    void read_initial(const Entry& table);
    void read_boundary(const Entry& table);
    std::shared_ptr<const Mesh> mesh(const Entry& entry);
    void read_body(const Entry& table, const std::string& name);
    Sponge sponge(const Entry& table);
    std::string add_array(const Entry& entry, bool is_vector, bool is_region);
    Expression expression_or_array(const Entry& entry, bool is_region = false);

    // case_results.cpp
    void read_results();
    std::vector<std::string> field_names(const Entry& entry);
    Output output(const Entry& table);
    std::int64_t nearest_cell(const Entry& place, int axis);
    Series series(const Entry& table);
    static std::string column_name(const Entry& entry);

    const Entry& root_;
    Engine arithmetic_{{.backend = Backend::host, .mode = Mode::interpret, .cache = {}}};
    Case case_{{.descriptor = "D2Q9", .size = {}}};
    Body usual_body_; ///< With the speed and the length of [units].
    std::vector<Body> bodies_;
};

} // namespace kiln::flow
