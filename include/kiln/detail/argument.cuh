// What Kernel::launch compares of an argument and a parameter. The app's compiler and NVRTC both compile it.
#ifndef KILN_ARGUMENT_CUH
#define KILN_ARGUMENT_CUH

namespace kiln::detail {

struct ValueType {
    enum Kind : unsigned char { nothing, real, integer, other };

    Kind kind;
    unsigned size;
};

struct ArgumentType {
    ValueType value; ///< Or what it points to.
    bool is_pointer;
    bool is_const;
};

#ifndef __CUDACC_RTC__
constexpr bool operator==(const ValueType& a, const ValueType& b) {
    return a.kind == b.kind && a.size == b.size;
}
constexpr bool operator==(const ArgumentType& a, const ArgumentType& b) {
    return a.value == b.value && a.is_pointer == b.is_pointer && a.is_const == b.is_const;
}
#endif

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
