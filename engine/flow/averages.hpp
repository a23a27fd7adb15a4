#pragma once

#include "flow/fields.hpp"

namespace kiln::flow {

/// The sums behind a case's time averages, in fields of doubles that it adds to the lattice's for its
/// lifetime.
class Averages {
public:
    struct Sum {
        std::string key; ///< The field and the schedule, which name it in a checkpoint.
        Output::Average schedule;
        Field values;
        Functor add;
    };

    Averages(const Engine& engine, const Lattice& lattice, const Case& flow);
    ~Averages();
    Averages(const Averages&) = delete;
    Averages& operator=(const Averages&) = delete;

    /// Adds the lattice's state to those that are due.
    void sample() const;

    /// The mean so far, once its constant `samples_name` is set to samples().
    [[nodiscard]] Functor mean(const FieldText& field, const Output::Average& schedule,
                               std::string_view in_solids) const;
    static constexpr std::string_view samples_name = "average.samples";
    [[nodiscard]] double samples(const Output::Average& schedule) const;

    [[nodiscard]] const std::vector<Sum>& sums() const { return sums_; }

private:
    const Lattice& lattice_;
    std::vector<Sum> sums_;
};

} // namespace kiln::flow
