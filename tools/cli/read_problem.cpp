#include <algorithm>

#include "cli/points_file.hpp"
#include "cli/problem.hpp"
#include "runtime/read_file.hpp"
#include "runtime/refuse.hpp"

namespace kiln::cli {
namespace {

class Reader {
public:
    Reader(const Engine& engine, const ProblemOptions& options) : engine_(engine), options_(options) {}

    Problem read() && {
        read_text();
        for (const std::string& argument : options_.grid) add_axis(argument);
        for (const std::string& argument : options_.at) add_value(argument);
        const std::vector<std::string> names = options_.points.empty() ? variables_ : add_columns();
        AnyFormula formula = define(names);
        return {std::move(formula),           std::move(inputs_), std::move(variables_), std::move(shape_),
                entry_ ? entry_->key : text_, options_.integer,   std::move(columns_)};
    }

private:
    void read_text() {
        if ((options_.text ? 1 : 0) + (options_.file.empty() ? 0 : 1) + (options_.deck.empty() ? 0 : 1) != 1)
            refuse("give either a formula, or --file, or --deck and --key");
        if (options_.deck.empty()) {
            text_ = options_.text ? *options_.text : read_file(options_.file, max_formula_bytes);
            for (const std::string& argument : options_.constants) {
                const auto [name, value] = split_name(argument, "--const", "a=1.5");
                constants_.push_back({name, value_of(value, "--const " + argument)});
            }
            return;
        }
        deck_ = read_deck(options_.deck, options_.constants);
        entry_ = deck_->entry(options_.key);
        if (entry_->variables.empty() && !entry_->key.starts_with("my_constants.") &&
            deck_->words(options_.key).size() > 1) {
            refuse("{}: {} is no function, and its words may be several values or one formula; for one, put "
                   "it in quotes",
                   entry_->place, entry_->key);
        }
        text_ = entry_->text;
        constants_ = deck_->constants_of(*entry_);
    }

    [[nodiscard]] AnyFormula parse(const std::string& text, const std::vector<std::string>& variables,
                                   const std::vector<Constant>& constants,
                                   const FormulaOptions& options = {}) const {
        if (options_.integer) return engine_.integer_formula(text, variables, constants, options);
        return engine_.formula(text, variables, constants, options);
    }

    [[nodiscard]] bool may_vary(const std::string& name) const {
        return !entry_ || std::ranges::count(entry_->variables, name) > 0;
    }

    [[nodiscard]] AnyFormula define(const std::vector<std::string>& names) const {
        if (!entry_ || !deck_) return parse(text_, names, constants_, options_.formula);
        for (const std::string& name : names) {
            if (!may_vary(name))
                refuse("{} has no variable '{}'; --const changes a constant", entry_->key, name);
        }
        for (const std::string& name : free_names(text_).values) {
            if (may_vary(name) && std::ranges::count(names, name) == 0)
                refuse("{} depends on '{}'; give it values with --at, --grid or --points", entry_->key, name);
        }
        static_cast<void>(
            deck_->formula(engine_, entry_->key, options_.formula)); // Its errors have the place.
        return parse(text_, names, constants_, options_.formula);
    }

    /// A value may be a formula of the constants so far.
    [[nodiscard]] Number value_of(const std::string& text, const std::string& argument) const {
        if (!options_.integer && (text == "nan" || text == "inf" || text == "-inf")) return std::stod(text);
        if (options_.integer && text == "-9223372036854775808")
            return std::numeric_limits<std::int64_t>::min();
        try {
            std::array<Number, 1> value;
            parse(text, {},
                  deck_ ? deck_->constants_of({argument, {}, text, "the command line"}) : constants_)
                .at({}, value);
            return value[0];
        } catch (const Error& error) {
            if (error.kind() == Error::Kind::argument || deck_) throw;
            refuse("in {}, {}", argument, error.what());
        }
    }

    void add_axis(const std::string& argument) {
        constexpr std::string_view form = "x=LOW:HIGH:COUNT";
        const auto [name, range] = split_name(argument, "--grid", form);
        if (std::ranges::count(range, ':') != 2) refuse("--grid {}: write it as {}", argument, form);
        const std::size_t first = range.find(':');
        const std::size_t second = range.rfind(':');
        const auto part = [&](const std::string& text) { return value_of(text, "--grid " + argument); };
        variables_.push_back(name);
        shape_.push_back(point_count_from(part(range.substr(second + 1)).real()));
        inputs_.emplace_back(Axis{part(range.substr(0, first)),
                                  part(range.substr(first + 1, second - first - 1)), shape_.back()});
    }

    void add_column(Column column) {
        inputs_.emplace_back(columns_.emplace_back(std::make_shared<Column>(std::move(column)))->array());
    }

    /// A single point goes in arrays, so that the back end computes it; beside others it is a launch
    /// parameter.
    void add_value(const std::string& argument) {
        const auto [name, text] = split_name(argument, "--at", "x=1");
        const Number value = value_of(text, "--at " + argument);
        variables_.push_back(name);
        if (options_.grid.empty() && options_.points.empty()) {
            Column column{{}, options_.integer};
            column.push_back(value);
            add_column(std::move(column));
        } else {
            inputs_.emplace_back(value);
        }
    }

    /// Returns all the formula's variables.
    std::vector<std::string> add_columns() {
        const std::string& path = options_.points;
        const PointsFile file(path, entry_ ? fmt::format("{}", fmt::join(entry_->variables, " ")) : text_);
        std::vector<std::string> offered = variables_;
        for (const std::string& name : file.names()) {
            if (std::ranges::count(variables_, name) > 0)
                refuse("'{}' is given by --at, and is also a column of {}", name, path);
            if (is_variable_name(name, options_.integer) && may_vary(name) &&
                std::ranges::count(offered, name) == 0)
                offered.push_back(name);
        }
        std::vector<std::string> used;
        try {
            const AnyFormula over_all = define(offered);
            std::ranges::copy_if(std::span(offered).subspan(variables_.size()), std::back_inserter(used),
                                 [&](const std::string& name) { return over_all.uses(name); });
        } catch (const Error& error) {
            refuse("{}\n{} names its columns on line {}: '{:.40}'", error.what(), path, file.header_line(),
                   fmt::join(file.names(), "', '"));
        }
        PointsFile::Points points = file.read(used, options_.integer);
        shape_.push_back(points.count);
        for (Column& column : points.columns) add_column(std::move(column));
        variables_.insert(variables_.end(), used.begin(), used.end());

        // The formula may mention columns that it does not depend on, and a reduction needs an array to
        // count.
        std::vector<std::string> all = variables_;
        std::ranges::copy_if(offered, std::back_inserter(all), [&](const std::string& name) {
            return std::ranges::count(variables_, name) == 0;
        });
        static constexpr std::int64_t zero = 0;
        inputs_.resize(all.size(), ConstArray(&zero, points.count, 0));
        if (all.size() == options_.at.size())
            refuse("{}, line {}: no column has a name that a formula could use", path, file.header_line());
        return all;
    }

    const Engine& engine_;
    const ProblemOptions& options_;
    std::optional<Deck> deck_;
    std::optional<DeckEntry> entry_;
    std::string text_;
    std::vector<Constant> constants_;
    std::vector<std::string> variables_;
    std::vector<Input> inputs_;
    std::vector<std::shared_ptr<const Column>> columns_;
    std::vector<std::int64_t> shape_;
};

} // namespace

Problem read_problem(const Engine& engine, const ProblemOptions& options) {
    return Reader(engine, options).read();
}

} // namespace kiln::cli
