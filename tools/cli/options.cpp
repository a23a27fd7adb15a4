#include "cli/options.hpp"

#include "runtime/refuse.hpp"

namespace kiln::cli {

std::pair<std::string, std::string> split_name(const std::string& argument, std::string_view option,
                                               std::string_view form) {
    const std::size_t equals = argument.find('=');
    if (equals == std::string::npos) refuse("{} {}: write it as {}", option, argument, form);
    std::string name = argument.substr(0, equals);
    name.erase(name.find_last_not_of(' ') + 1);
    return {name, argument.substr(equals + 1)};
}

Deck read_deck(const std::string& file, const std::vector<std::string>& constants) {
    Deck deck(file);
    for (const std::string& argument : constants) {
        auto [name, text] = split_name(argument, "--const", "a=1.5");
        deck.set(name, std::move(text));
    }
    return deck;
}

} // namespace kiln::cli
