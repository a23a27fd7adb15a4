#include "flow/hdf5.hpp"

#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <unistd.h>

#include "runtime/refuse.hpp"

namespace kiln::flow::hdf5 {
namespace {

constexpr std::int64_t structure_bytes = 256 << 10;

template <class Status> Status check(Status status) {
    if (status >= 0) return status;
    std::string reason = "HDF5 failed";
    const auto take_innermost = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
        *static_cast<std::string*>(text) = error->desc != nullptr ? error->desc : "";
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, take_innermost, &reason);
    refuse("{:.200}", reason);
}

/// The file keeps its length if that fails.
void claim(const std::string& path, std::int64_t room) {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) refuse("{}", std::strerror(errno));
    const off_t length = lseek(file, 0, SEEK_END);
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(file, length, room + structure_bytes);
    if (error != 0 && ftruncate(file, length) != 0) error = errno;
    close(file);
    if (error != 0) refuse("{}", std::strerror(error));
}

Node open_file(const std::string& path, File::Mode mode, std::int64_t room) {
    const Node access(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_file_locking(access.id(), false, true)); // A viewer must not stop a run.
    if (mode == File::Mode::read) return Node(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id()));
    check(H5Pset_cache(access.id(), 0, 0, 0, 0)); // So that a write fails at once, and not on closing.
    if (mode == File::Mode::append) {
        claim(path, room);
        return Node(H5Fopen(path.c_str(), H5F_ACC_RDWR, access.id()));
    }
    if (mode == File::Mode::create_checked)
        check(H5Pset_libver_bounds(access.id(), H5F_LIBVER_V18, H5F_LIBVER_V18));
    std::error_code missing;
    std::filesystem::resize_file(path, 0, missing);
    claim(path, room);
    Node file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.id()));
    claim(path, room); // Creating gave it back.
    return file;
}

Node space_of(const Shape& shape, const Shape& most = {}) {
    return Node(
        H5Screate_simple(static_cast<int>(shape.size()), shape.data(), most.empty() ? nullptr : most.data()));
}

} // namespace

Node::Node(hid_t id)
    : id_(new hid_t(check(id)), [](const hid_t* own) {
          H5Idec_ref(*own);
          delete own;
      }) {}

bool Node::has(const std::string& child) const {
    return check(H5Lexists(id(), child.c_str(), H5P_DEFAULT)) > 0;
}
Node Node::child(const std::string& name) const { return Node(H5Oopen(id(), name.c_str(), H5P_DEFAULT)); }

std::size_t Node::child_count() const {
    H5G_info_t info{};
    check(H5Gget_info(id(), &info));
    return info.nlinks;
}

Node Node::add_group(const std::string& name) const {
    return Node(H5Gcreate2(id(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

Node Node::add_dataset(const std::string& name, hid_t type, const Shape& shape, const Shape& chunk) const {
    const Node creation(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_obj_track_times(creation.id(), false));
    check(H5Pset_fill_time(creation.id(), H5D_FILL_TIME_NEVER));
    Shape most = shape;
    if (!chunk.empty()) {
        most[0] = H5S_UNLIMITED;
        check(H5Pset_chunk(creation.id(), static_cast<int>(chunk.size()), chunk.data()));
    }
    return Node(H5Dcreate2(id(), name.c_str(), type, space_of(shape, most).id(), H5P_DEFAULT, creation.id(),
                           H5P_DEFAULT));
}

bool Node::has_attribute(const std::string& name) const { return check(H5Aexists(id(), name.c_str())) > 0; }

void Node::set(const std::string& name, hid_t type, const void* values, hsize_t count) const {
    const Node space = count == 1 ? Node(H5Screate(H5S_SCALAR)) : space_of({count});
    const Node attribute(has_attribute(name)
                             ? H5Aopen(id(), name.c_str(), H5P_DEFAULT)
                             : H5Acreate2(id(), name.c_str(), type, space.id(), H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(attribute.id(), type, values));
}

void Node::set_text(const std::string& name, std::string_view text) const {
    const Node type(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(type.id(), text.size()));
    check(H5Tset_strpad(type.id(), H5T_STR_NULLPAD));
    set(name, type.id(), text.data(), 1);
}

std::size_t Node::count_of(const std::string& attribute) const {
    const Node opened(H5Aopen(id(), attribute.c_str(), H5P_DEFAULT));
    return check(H5Sget_simple_extent_npoints(Node(H5Aget_space(opened.id())).id()));
}

void Node::get(const std::string& name, hid_t type, void* values) const {
    check(H5Aread(Node(H5Aopen(id(), name.c_str(), H5P_DEFAULT)).id(), type, values));
}

Shape Node::shape() const {
    const Node space(H5Dget_space(id()));
    Shape extents(check(H5Sget_simple_extent_ndims(space.id())));
    check(H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr));
    return extents;
}

void Node::resize(hsize_t first_extent) const {
    Shape extents = shape();
    extents.at(0) = first_extent;
    check(H5Dset_extent(id(), extents.data()));
}

void Node::transfer(const Shape& start, const Shape& count, hid_t type, void* values, bool is_write) const {
    if (shape().size() != count.size()) refuse("a dataset has {} axes, not {}", shape().size(), count.size());
    const Node in_file(H5Dget_space(id()));
    const Node in_memory = space_of(count);
    check(H5Sselect_hyperslab(in_file.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    check(is_write ? H5Dwrite(id(), type, in_memory.id(), in_file.id(), H5P_DEFAULT, values)
                   : H5Dread(id(), type, in_memory.id(), in_file.id(), H5P_DEFAULT, values));
}

File::Silence::Silence() {
    H5Eget_auto2(H5E_DEFAULT, &printer, &stream);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

File::Silence::~Silence() { H5Eset_auto2(H5E_DEFAULT, printer, stream); }

File::File(const std::string& path, Mode mode, std::int64_t room) : root_(open_file(path, mode, room)) {}

void File::flush() const { check(H5Fflush(root_.id(), H5F_SCOPE_LOCAL)); }

} // namespace kiln::flow::hdf5
