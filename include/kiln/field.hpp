#pragma once

#include <memory>
#include <optional>
#include <string>

#include <kiln/error.hpp>
#include <kiln/layout.hpp>
#include <kiln/values.hpp>

namespace kiln {

constexpr std::int64_t max_components = std::int64_t{1} << 20;

struct FieldShape {
    std::vector<std::int64_t> extents; ///< One to four. Sites are numbered with the first axis fastest.
    std::int64_t components = 1;
    Layout layout = Layout::soa();
};

/// Components at each site of a box, in memory that Kiln owns (Engine::field) or that the caller does.
///
/// Copies share the memory, and keep it alive if Kiln owns it. Constructors throw an Error if the layout does
/// not fit.
class KILN_API Field {
public:
    /// Wraps `size` elements. If they are const, the field can only be read.
    template <FieldValue T>
    Field(std::string name, FieldShape shape, T* data, std::int64_t size, Memory memory = Memory::host)
        : Field(std::move(name), std::move(shape), {element_of<T>, memory, !std::is_const_v<T>, nullptr},
                const_cast<std::remove_const_t<T>*>(data), size) {}

    /// The same for writable elements whose type is known only at run time.
    Field(std::string name, FieldShape shape, Element element, void* data, std::int64_t size, Memory memory)
        : Field(std::move(name), std::move(shape), {element, memory, true, nullptr}, data, size) {}

    /// Wraps an array for each component, each with an element for every site.
    template <FieldValue T>
    Field(std::string name, std::vector<std::int64_t> extents, const std::vector<T*>& columns,
          Memory memory = Memory::host)
        : Field(std::move(name), {std::move(extents), std::ssize(columns)},
                {element_of<T>, memory, true, nullptr}) {
        *this = with_columns(std::vector<void*>(columns.begin(), columns.end()));
    }

    /// The elements that a field of this shape takes, with the padding of its last tile.
    static std::int64_t size_for(const FieldShape& shape);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const FieldShape& shape() const { return shape_; }
    [[nodiscard]] std::int64_t sites() const { return sites_; }
    [[nodiscard]] std::int64_t components() const { return shape_.components; }
    [[nodiscard]] Element element() const { return storage_.element; }
    [[nodiscard]] Memory memory() const { return storage_.memory; }
    [[nodiscard]] bool is_writable() const { return storage_.is_writable; }

    /// The address of a component of site 0. That of site s lies site_map()(s) elements further.
    [[nodiscard]] void* column(std::int64_t component) const;
    [[nodiscard]] SiteMap site_map() const { return site_map_; }
    /// Whether each component is a plain array, as in Layout::soa.
    [[nodiscard]] bool has_plain_columns() const { return site_map_.step == 1 && site_map_.jump == 0; }
    /// Whether the columns lie where the layout says; not so once they are rebound or rotated.
    [[nodiscard]] bool is_regular() const { return columns_ == nullptr; }

    // These give another view, and move no data. The last two need plain columns.
    [[nodiscard]] Field renamed(std::string name) const;
    /// Component k is at `columns[k]`, in the same memory. Columns must not overlap.
    [[nodiscard]] Field with_columns(std::vector<void*> columns) const;
    /// Component k is this field's component k + by, cyclically.
    [[nodiscard]] Field rotated(std::int64_t by) const;

private:
    friend class Engine;

    struct Storage {
        Element element;
        Memory memory;
        bool is_writable;
        std::shared_ptr<void> owner;
    };
    Field(std::string name, FieldShape shape, Storage storage);
    Field(std::string name, FieldShape shape, Storage storage, void* data, std::int64_t size);

    std::string name_;
    FieldShape shape_;
    Storage storage_;
    std::int64_t sites_;
    SiteMap site_map_;
    void* data_ = nullptr;
    std::shared_ptr<const std::vector<void*>> columns_;
};

/// `count` sites from `first` on.
struct Piece {
    std::int64_t first = 0;
    std::int64_t count = 0;
};

/// The sites that a conversion covers.
struct Sites {
    /// If unset, all of them; the two fields then need as many.
    std::optional<std::vector<Piece>> pieces = {};
    /// A piece's site i is site i - shift of the fields, as with HiRep's master_shift.
    std::int64_t shift = 0;
    /// The target's shift, where it differs from the source's.
    std::optional<std::int64_t> target_shift = {};
};

} // namespace kiln
