#include "bench/cases.hpp"

#include <sstream>

#include <nlohmann/json.hpp>

#include "bench/embedded.hpp"
#include "cli/console.hpp"
#include "runtime/read_file.hpp"

namespace kiln::bench {

std::vector<Case> load_cases(const std::string& path) {
    std::istringstream lines(path.empty() ? std::string(embedded::formulas_jsonl) : read_file(path));
    std::vector<Case> cases;
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
        if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
        try {
            const auto row = nlohmann::json::parse(line);
            Case& added =
                cases.emplace_back(Case{row.at("id"), row.at("expr"), row.at("vars"), {}, row.at("ranges")});
            for (const auto& [name, value] : row.value("constants", std::map<std::string, double>()))
                added.constants.push_back({name, value});
        } catch (const nlohmann::json::exception& error) {
            refuse("{}, line {}: {}", path, number, error.what());
        }
        if (cases.back().variables.size() != variable_count)
            refuse("{}, line {}: \"vars\" must name three variables", path, number);
    }
    if (cases.empty()) refuse("{} has no formulas", path);
    return cases;
}

} // namespace kiln::bench
