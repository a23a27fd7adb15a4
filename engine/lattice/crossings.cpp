#include "lattice/crossings.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/refuse.hpp"
#include "runtime/total.hpp"

namespace kiln::lattice {
namespace {

using runtime::WideInt;

constexpr int fraction_bits = 16;
constexpr Int one = Int{1} << fraction_bits;
constexpr double farthest = 1 << 29;

// Vertices lie on a coarser grid, shifted by this. So a face that is drawn through cells' centres passes
// beside them.
constexpr Int grid = 16;
constexpr Indices nudge{1, 3, 7};

struct Flat {
    Int u;
    Int v;
};

/// Twice the area of the triangle from an edge to a point, with its sign.
WideInt area(Flat from, Flat to, Flat point) {
    return WideInt{to.u - from.u} * (point.v - from.v) - WideInt{to.v - from.v} * (point.u - from.u);
}

/// A point on an edge belongs to the triangle on one side of it.
bool is_within(WideInt area, Flat from, Flat to) {
    return area > 0 || (area == 0 && std::pair(to.v, to.u) > std::pair(from.v, from.u));
}

/// The whole u that a row may have within a triangle.
std::pair<Int, Int> span_of_row(const std::array<Flat, 3>& corners, Int v) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (int n = 0; n < 3; ++n) {
        const Flat from = corners[n];
        const Flat to = corners[(n + 1) % 3];
        if (from.v == to.v || v < std::min(from.v, to.v) || v > std::max(from.v, to.v)) continue;
        const double u = static_cast<double>(from.u) +
                         static_cast<double>(to.u - from.u) *
                             (static_cast<double>(v - from.v) / static_cast<double>(to.v - from.v));
        low = std::min(low, u);
        high = std::max(high, u);
    }
    return {static_cast<Int>(std::ceil((low - 1) / one)), static_cast<Int>(std::floor((high + 1) / one))};
}

std::array<float, 3> normal_of(const std::array<Indices, 3>& triangle, int side) {
    std::array<double, 3> normal{};
    const auto edge = [&](int to, int along) {
        return static_cast<double>(triangle[to][along % 3] - triangle[0][along % 3]);
    };
    for (int n = 0; n < 3; ++n) normal[n] = edge(1, n + 1) * edge(2, n + 2) - edge(1, n + 2) * edge(2, n + 1);
    const double scale = side / std::max(std::hypot(normal[0], normal[1], normal[2]), 1.0);
    return {static_cast<float>(normal[0] * scale), static_cast<float>(normal[1] * scale),
            static_cast<float>(normal[2] * scale)};
}

} // namespace

FixedMesh::FixedMesh(const Mesh& mesh, const Units& units) : triangles_(mesh.triangles.size()) {
    for (std::size_t n = 0; n < triangles_.size(); ++n) {
        for (int value = 0; value < 9; ++value) {
            const int axis = value % 3;
            const double place = (mesh.triangles[n][value / 3][axis] - units.origin[axis]) / units.length;
            if (std::isnan(place) || std::fabs(place) > farthest)
                refuse("triangle {} has a corner that is not finite, or lies more than 2^29 cells away", n);
            triangles_[n][value / 3][axis] = std::llrint(place * one / grid) * grid + nudge[axis];
        }
    }
}

// A shear makes the lines parallel to an axis. They then pass through the whole points (u, v).
std::vector<FixedMesh::Crossing> FixedMesh::crossings(std::array<int, 3> step, const Indices& size) const {
    const auto a = static_cast<int>(std::ranges::find(step, 1) - step.begin());
    const int b = (a + 1) % 3;
    const int c = (a + 2) % 3;
    const auto first_line = [&](int axis) { return step[axis] == 0 ? 0 : (step[axis] > 0 ? -size[a] : -1); };
    const auto last_line = [&](int axis) {
        return step[axis] == 0 ? size[axis] - 1 : size[axis] + (step[axis] > 0 ? 0 : size[a]);
    };
    std::vector<Crossing> found;
    for (const std::array<Indices, 3>& triangle : triangles_) {
        std::array<Flat, 3> corners{};
        std::array<Int, 3> depths{};
        for (int n = 0; n < 3; ++n) {
            depths[n] = triangle[n][a];
            corners[n] = {triangle[n][b] - step[b] * depths[n], triangle[n][c] - step[c] * depths[n]};
        }
        const WideInt whole = area(corners[0], corners[1], corners[2]);
        if (whole == 0) continue;
        const int side = whole > 0 ? 1 : -1;
        if (side < 0) {
            std::swap(corners[1], corners[2]);
            std::swap(depths[1], depths[2]);
        }
        const auto [bottom, top] = std::minmax({corners[0].v, corners[1].v, corners[2].v});
        for (Int v = std::max(-(-bottom >> fraction_bits), first_line(c));
             v <= std::min(top >> fraction_bits, last_line(c)); ++v) {
            const auto [left, right] = span_of_row(corners, v * one);
            for (Int u = std::max(left, first_line(b)); u <= std::min(right, last_line(b)); ++u) {
                double depth = 0;
                bool is_inside = true;
                for (int n = 0; n < 3 && is_inside; ++n) {
                    const WideInt part = area(corners[(n + 1) % 3], corners[(n + 2) % 3], {u * one, v * one});
                    is_inside = is_within(part, corners[(n + 1) % 3], corners[(n + 2) % 3]);
                    depth += static_cast<double>(part) * static_cast<double>(depths[n]);
                }
                if (!is_inside) continue;
                depth /= std::fabs(static_cast<double>(whole)) * one;
                const auto before = static_cast<Int>(std::floor(depth));
                Crossing& crossing = found.emplace_back(Crossing{
                    {}, static_cast<float>(depth - std::floor(depth)), normal_of(triangle, side), side});
                crossing.cell[a] = static_cast<std::int32_t>(before);
                crossing.cell[b] = static_cast<std::int32_t>(u + step[b] * before);
                crossing.cell[c] = static_cast<std::int32_t>(v + step[c] * before);
            }
        }
    }
    return found;
}

std::pair<Int, Indices> FixedMesh::open_edges() const {
    std::vector<std::pair<Indices, Indices>> edges;
    for (const std::array<Indices, 3>& triangle : triangles_) {
        for (int n = 0; n < 3; ++n) {
            if (triangle[n] != triangle[(n + 1) % 3])
                edges.emplace_back(std::minmax(triangle[n], triangle[(n + 1) % 3]));
        }
    }
    std::ranges::sort(edges);
    std::pair<Int, Indices> open{};
    for (std::size_t n = 0; n < edges.size(); ++n) {
        if (n + 1 < edges.size() && edges[n] == edges[n + 1]) {
            ++n;
        } else if (open.first++ == 0) {
            for (int axis = 0; axis < 3; ++axis)
                open.second[axis] = (edges[n].first[axis] + one / 2) >> fraction_bits;
        }
    }
    return open;
}

} // namespace kiln::lattice
