// What Kernel::launch compares of an argument and a parameter. The app's compiler and NVRTC both compile it.
#ifndef KILN_ARGUMENT_CUH
#define KILN_ARGUMENT_CUH

namespace kiln::detail {

struct ValueType {
    enum Kind : unsigned char { nothing, real, integer, other };

    Kind kind;
    unsigned size;

    constexpr bool operator==(const ValueType& that) const { return kind == that.kind && size == that.size; }
};

struct ArgumentType {
    ValueType value; ///< Or what it points to.
    bool is_pointer;
    bool is_const;

    constexpr bool operator==(const ArgumentType& that) const {
        return value == that.value && is_pointer == that.is_pointer && is_const == that.is_const;
    }
};

template <class T> constexpr ValueType value_type{ValueType::other, sizeof(T)};
template <> inline constexpr ValueType value_type<void>{ValueType::nothing, 0};
#define KILN_VALUE_TYPE(T, kind)                                                                             \
    template <> inline constexpr ValueType value_type<T>{ValueType::kind, sizeof(T)};
KILN_VALUE_TYPE(float, real)
KILN_VALUE_TYPE(double, real)
KILN_VALUE_TYPE(int, integer)
KILN_VALUE_TYPE(unsigned, integer)
KILN_VALUE_TYPE(long, integer)
KILN_VALUE_TYPE(unsigned long, integer)
KILN_VALUE_TYPE(long long, integer)
KILN_VALUE_TYPE(unsigned long long, integer)
#undef KILN_VALUE_TYPE

template <class T> constexpr ArgumentType argument_type{value_type<T>, false, false};
template <class T> constexpr ArgumentType argument_type<T*>{value_type<T>, true, false};
template <class T> constexpr ArgumentType argument_type<const T*>{value_type<T>, true, true};
template <> inline constexpr ArgumentType argument_type<decltype(nullptr)>{value_type<void>, true, false};

/// A kernel's parameters, and one entry more.
template <class Kernel> struct Signature;
template <class... Parameters> struct Signature<void(Parameters...)> {
    ArgumentType types[sizeof...(Parameters) + 1]{argument_type<Parameters>...}; // NOLINT(*-c-arrays)
};

} // namespace kiln::detail

#endif
