// The little of HDF5 that Kiln uses. One thread at a time may call it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <hdf5.h>

namespace kiln::flow::hdf5 {

using Shape = std::vector<hsize_t>;

template <class T> hid_t type_of() {
    if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    return std::is_signed_v<T> ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
}

/// A file, a group or a dataset. What fails throws an Error with HDF5's reason.
class Node {
public:
    explicit Node(hid_t id);
    [[nodiscard]] hid_t id() const { return *id_; }

    [[nodiscard]] bool has(const std::string& child) const;
    [[nodiscard]] std::size_t child_count() const;
    [[nodiscard]] Node child(const std::string& name) const;
    Node add_group(const std::string& name) const;
    /// With a `chunk`, its first axis can grow.
    Node add_dataset(const std::string& name, hid_t type, const Shape& shape, const Shape& chunk = {}) const;

    /// Attributes. One that exists is overwritten in place.
    template <class T> void set(const std::string& name, const std::vector<T>& values) const {
        set(name, type_of<T>(), values.data(), values.size());
    }
    void set_text(const std::string& name, std::string_view text) const;
    template <class T> [[nodiscard]] std::vector<T> get(const std::string& name) const {
        std::vector<T> values(count_of(name));
        get(name, type_of<T>(), values.data());
        return values;
    }
    [[nodiscard]] bool has_attribute(const std::string& name) const;

    /// Of a dataset.
    [[nodiscard]] Shape shape() const;
    void resize(hsize_t first_extent) const;
    template <class T> void write(const Shape& start, const Shape& count, const T* values) const {
        transfer(start, count, type_of<T>(), const_cast<T*>(values), true);
    }
    template <class T> void read(const Shape& start, const Shape& count, T* values) const {
        transfer(start, count, type_of<T>(), values, false);
    }

private:
    void set(const std::string& name, hid_t type, const void* values, hsize_t count) const;
    void get(const std::string& name, hid_t type, void* values) const;
    [[nodiscard]] std::size_t count_of(const std::string& attribute) const;
    void transfer(const Shape& start, const Shape& count, hid_t type, void* values, bool is_write) const;

    std::shared_ptr<const hid_t> id_;
};

/// While one lives, HDF5 prints nothing on its thread. Its nodes must end before it does.
class File {
public:
    enum class Mode : std::uint8_t {
        read,
        append,
        create,         ///< In the oldest format, which can be opened after its writer was killed.
        create_checked, ///< With checksums on its structure.
    };

    /// It first claims `room` more bytes of the disk, since HDF5 leaves a file damaged when it runs out.
    File(const std::string& path, Mode mode, std::int64_t room = 0);

    [[nodiscard]] const Node& root() const { return root_; }
    void flush() const;

private:
    struct Silence {
        Silence();
        ~Silence();
        Silence(const Silence&) = delete;
        Silence& operator=(const Silence&) = delete;

        H5E_auto2_t printer = nullptr;
        void* stream = nullptr;
    };

    Silence silence_;
    Node root_;
};

} // namespace kiln::flow::hdf5
