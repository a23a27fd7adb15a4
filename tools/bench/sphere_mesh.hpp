#pragma once

#include <cmath>
#include <cstring>
#include <numbers>

#include <kiln/lattice_options.hpp>

namespace kiln {

/// A closed sphere of about 4*rings^2 triangles, which face outwards.
inline Mesh sphere_mesh(Mesh::Point centre, double radius, int rings) {
    const auto point = [&](int ring, int column) {
        const double polar = std::numbers::pi * ring / rings;
        const double around = std::numbers::pi * (column % (2 * rings)) / rings;
        const double width = ring == rings ? 0 : radius * std::sin(polar);
        return Mesh::Point{centre[0] + width * std::cos(around), centre[1] + width * std::sin(around),
                           centre[2] + radius * std::cos(polar)};
    };
    Mesh mesh;
    for (int ring = 0; ring < rings; ++ring) {
        for (int column = 0; column < 2 * rings; ++column) {
            if (ring + 1 < rings)
                mesh.triangles.push_back(
                    {point(ring, column), point(ring + 1, column), point(ring + 1, column + 1)});
            if (ring > 0)
                mesh.triangles.push_back(
                    {point(ring, column), point(ring + 1, column + 1), point(ring, column + 1)});
        }
    }
    return mesh;
}

inline std::string binary_stl(const Mesh& mesh) {
    std::string bytes(84 + 50 * mesh.triangles.size(), '\0');
    const auto count = static_cast<std::uint32_t>(mesh.triangles.size());
    std::memcpy(&bytes[80], &count, sizeof count);
    for (std::size_t n = 0; n < 9 * mesh.triangles.size(); ++n) {
        const auto value = static_cast<float>(mesh.triangles[n / 9][n % 9 / 3][n % 3]);
        std::memcpy(&bytes[84 + 50 * (n / 9) + 12 + 4 * (n % 9)], &value, sizeof value);
    }
    return bytes;
}

} // namespace kiln
