#pragma once

#include <kiln/deck.hpp>

namespace kiln::cli {

/// Where and when a deck's simulation may ask for its functions' values.
struct DeckDomain {
    struct Coordinate {
        std::string name;
        Axis axis;                           ///< With a point for each node of the mesh, or for each step.
        std::vector<std::string> words = {}; ///< Its two ends, if the deck writes them.
    };
    /// A variable of the deck's functions.
    struct Variable {
        std::string name;
        std::string formula; ///< Of the coordinates.
    };

    /// Throws if the deck does not say what its domain is.
    explicit DeckDomain(const Deck& deck);

    std::vector<Coordinate> coordinates;
    std::vector<Variable> variables;
};

} // namespace kiln::cli
