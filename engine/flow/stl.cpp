#include "flow/stl.hpp"

#include <algorithm>
#include <cmath>
#include <locale>
#include <numbers>

#include <assimp/Importer.hpp>
#include <assimp/scene.h>

#include "flow/text.hpp"
#include "runtime/read_file.hpp"
#include "runtime/refuse.hpp"

namespace kiln::flow {
namespace {

constexpr std::size_t max_stl_bytes = (std::size_t{1} << 32) - 1; // Assimp's.

void place(Mesh& mesh, const Placement& placement) {
    std::array<std::pair<double, double>, 3> turns{};
    for (int axis = 0; axis < 3; ++axis) {
        const double angle = placement.rotate[axis] * std::numbers::pi / 180;
        turns[axis] = {std::cos(angle), std::sin(angle)};
    }
    for (auto& triangle : mesh.triangles) {
        for (Mesh::Point& point : triangle) {
            for (int axis = 0; axis < 3; ++axis) {
                const auto [cosine, sine] = turns[axis];
                double& u = point[(axis + 1) % 3];
                double& v = point[(axis + 2) % 3];
                std::tie(u, v) = std::pair(cosine * u - sine * v, sine * u + cosine * v);
            }
            for (int axis = 0; axis < 3; ++axis)
                point[axis] = point[axis] * placement.scale + placement.translate[axis];
        }
    }
}

} // namespace

Mesh read_stl(const std::string& path, const Placement& placement) {
    std::string file = read_file(path, max_stl_bytes);
    if (file.empty()) refuse("{} is empty", path);
    std::string_view bytes = file;
    if (bytes.find('\0') == std::string_view::npos) {
        // Some programs write the keywords in capitals, which Assimp does not know.
        std::ranges::transform(file, file.begin(),
                               [](char c) { return std::tolower(c, std::locale::classic()); });
        bytes = trimmed(bytes.substr(bytes.starts_with("\ufeff") ? 3 : 0));
        if (!bytes.starts_with("solid")) refuse("{} is not an STL file: text must start with 'solid'", path);
        // Assimp stops at what it does not know, and keeps the triangles so far.
        if (!trimmed(bytes.substr(bytes.find_last_of("\r\n") + 1)).starts_with("endsolid"))
            refuse("{} is cut short: its last line is not 'endsolid'", path);
    }
    Assimp::Importer importer;
    const aiScene* const scene = importer.ReadFileFromMemory(bytes.data(), bytes.size(), 0, "stl");
    if (scene == nullptr) refuse("{} is not a whole STL file: {:.200}", path, importer.GetErrorString());
    Mesh mesh;
    for (const aiMesh* const part : std::span(scene->mMeshes, scene->mNumMeshes)) {
        for (const aiFace& face : std::span(part->mFaces, part->mNumFaces)) {
            auto& triangle = mesh.triangles.emplace_back();
            for (int corner = 0; corner < 3; ++corner) {
                const aiVector3D& vertex = part->mVertices[face.mIndices[corner]];
                triangle[corner] = {vertex.x, vertex.y, vertex.z};
            }
        }
    }
    if (mesh.triangles.empty()) refuse("{} has no triangles, or is not a whole STL file", path);
    place(mesh, placement);
    return mesh;
}

} // namespace kiln::flow
