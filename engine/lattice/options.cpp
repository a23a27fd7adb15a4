#include <algorithm>

#include <kiln/lattice_options.hpp>

#include "runtime/refuse.hpp"
#include "runtime/suggest.hpp"

namespace kiln {

std::variant<Collision, std::string> collision_from(std::string_view text) {
    const auto* const found = std::ranges::find(collision_names, text);
    if (found != collision_names.end()) return static_cast<Collision>(found - collision_names.begin());
    if (text.size() > 1 && is_variable_name(text) && text != "feq")
        refuse("fluid.collision: '{}' is none of {}, and no formula{}", text,
               fmt::join(collision_names, ", "), suggest(text, collision_names));
    return std::string(text);
}

Face face_from(std::string_view name) {
    const auto* const found = std::ranges::find(face_names, name);
    if (found == face_names.end())
        refuse("boundary.face: '{}' is none of {}", name, fmt::join(face_names, ", "));
    return static_cast<Face>(found - face_names.begin());
}

} // namespace kiln
