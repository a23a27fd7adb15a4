// Formulas from WarpX, HiPACE++ and AMReX, with the values that amrex::Parser gives. They are kept outside
// the project.
#include <fstream>

#include <nlohmann/json.hpp>

#include "embed_support.hpp"

namespace kiln::test {
namespace {

using nlohmann::json;

std::vector<json> rows_of(const std::string& name) {
    std::ifstream file(shared_directory() / "formulas" / name);
    std::vector<json> rows;
    for (std::string line; std::getline(file, line);) rows.push_back(json::parse(line));
    REQUIRE_FALSE(rows.empty());
    return rows;
}

/// On arrays, or else in one of the ways into an app's own code.
template <class T> void check_row(const json& row, std::optional<Way> way = {}) {
    const std::string text = row["expr"];
    INFO(row["id"].get<std::string>(), ": ", text);
    std::vector<Constant> constants;
    for (const auto& [name, value] : row["constants"].get<std::map<std::string, T>>())
        constants.push_back({name, value});
    std::vector<std::string> variables = row["vars"];
    if (way) variables = padded(variables);
    const AnyFormula formula = std::integral<T>
                                   ? AnyFormula(engine().integer_formula(text, variables, constants))
                                   : engine().formula(text, variables, constants);
    const std::vector<std::vector<T>> points = row["points"];
    const std::vector<T> expected = row["expected"];
    std::vector<std::optional<T>> values;
    if (way) {
        values = values_by(*way, formula, points);
    } else {
        std::vector<std::vector<T>> columns(variables.size());
        for (const auto& point : points) {
            for (std::size_t n = 0; n < point.size(); ++n) columns[n].push_back(point[n]);
        }
        std::vector<T> results(expected.size());
        formula.evaluate(std::vector<Input>(columns.begin(), columns.end()), {results});
        values.assign(results.begin(), results.end());
    }
    REQUIRE(values.size() == expected.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        if constexpr (std::integral<T>) {
            CHECK((values[i] == expected[i]));
        } else {
            CHECK(std::fabs(values[i].value_or(nan) - expected[i]) <= 1e-10 * std::fabs(expected[i]));
        }
    }
}

} // namespace

TEST_SUITE_BEGIN("corpus");

TEST_CASE("real formulas") {
    for (const char* name : {"real.jsonl", "bench8.jsonl"}) {
        for (const json& row : rows_of(name)) check_row<double>(row);
    }
}

TEST_CASE("integer formulas of the corpus") {
    for (const json& row : rows_of("integer.jsonl")) check_row<std::int64_t>(row);
}

TEST_CASE("the corpus in each way into an app's code") {
    for (const std::string name : {"real.jsonl", "bench8.jsonl", "integer.jsonl"}) {
        const std::vector<json> rows = rows_of(name);
        for (const Way way : ways()) {
#pragma omp parallel for schedule(dynamic)
            for (const json& row : rows) {
                CHECK(error_of([&] {
                          name == "integer.jsonl" ? check_row<std::int64_t>(row, way)
                                                  : check_row<double>(row, way);
                      }) == "no error");
            }
        }
    }
}

TEST_CASE("what AMReX rejects is rejected, apart from pi") {
    for (const json& row : rows_of("amrex_rejects.jsonl")) {
        const std::string text = row["expr"];
        const std::vector<std::string> variables = row["vars"];
        const std::string message = row["parser"] == "IParser"
                                        ? error_of([&] { return engine().integer_formula(text, variables); })
                                        : error_of([&] { return engine().formula(text, variables); });
        CHECK_HAS(message, text == "pi*x" ? "no error" : "line 1");
    }
}

TEST_SUITE_END();

} // namespace kiln::test
