/* Comes before a tapped harness, and notes what its calls return. It includes no C header, since the harness may
   have feature macros to set first. serve.h has the rest. */
#pragma GCC system_header

enum provefix_kind { PROVEFIX_OTHER, PROVEFIX_SIGNED, PROVEFIX_UNSIGNED, PROVEFIX_TRUTH, PROVEFIX_REAL, PROVEFIX_POINTER, PROVEFIX_TEXT };

static void provefix_note(const char *name, int kind, const void *value, unsigned size) __attribute__((unused));
static int provefix_serve(int (*entry)(const unsigned char *, __SIZE_TYPE__)) __attribute__((unused));

#define PROVEFIX_ENTER(entry) \
    __attribute__((unused)) int provefix_served = provefix_serve((int (*)(const unsigned char *, __SIZE_TYPE__))entry)

#ifdef __cplusplus

namespace provefix_tap {
template <class T> T make();
template <int N> struct Rank : Rank<N - 1> {};
template <> struct Rank<0> {};
template <class T> struct Is { enum { real = 0, truth = 0, text = 0 }; };
template <> struct Is<float> { enum { real = 1, truth = 0, text = 0 }; };
template <> struct Is<double> : Is<float> {};
template <> struct Is<bool> { enum { real = 0, truth = 1, text = 0 }; };
template <bool> struct Only {};
template <> struct Only<true> { typedef void Type; };

inline void note(const char *name, const char *text, Rank<3>) { provefix_note(name, PROVEFIX_TEXT, &text, sizeof text); }
template <class T> typename Only<Is<T>::real != 0>::Type note(const char *name, const T &value, Rank<2>) {
    provefix_note(name, PROVEFIX_REAL, &value, sizeof value);
}
template <class T>
auto note(const char *name, const T &value, Rank<2>)
    -> decltype(static_cast<long long>(value), make<typename Only<!Is<T>::real && !Is<T>::truth && !__is_class(T)>::Type *>(), void()) {
    long long number = static_cast<long long>(value);
    provefix_note(name, PROVEFIX_SIGNED, &number, sizeof number);
}
/* A result, an optional or a pointer says by its truth whether the call went well. */
template <class T> auto note(const char *name, const T &value, Rank<1>) -> decltype(static_cast<bool>(value), void()) {
    char truth = static_cast<bool>(value);
    provefix_note(name, PROVEFIX_TRUTH, &truth, 1);
}
template <class T> void note(const char *, const T &, Rank<0>) {}

template <class T> T value(const char *name, T &&result) {
    note(name, result, Rank<3>());
    return static_cast<T &&>(result);
}
/* After a call that gives no value, the built-in comma is used. */
struct Sink { const char *name; };
template <class T> void operator,(T &&result, Sink sink) { note(sink.name, result, Rank<3>()); }
}

#define PROVEFIX_VALUE(name, ...) provefix_tap::value(name, (__VA_ARGS__))
#define PROVEFIX_UNUSED(name, ...) static_cast<void>(((__VA_ARGS__), provefix_tap::Sink{name}))

#else

struct provefix_nothing { char unused; };

#define PROVEFIX_KIND(value) _Generic((value), \
    char *: PROVEFIX_TEXT, const char *: PROVEFIX_TEXT, _Bool: PROVEFIX_TRUTH, float: PROVEFIX_REAL, double: PROVEFIX_REAL, \
    signed char: PROVEFIX_SIGNED, short: PROVEFIX_SIGNED, int: PROVEFIX_SIGNED, long: PROVEFIX_SIGNED, long long: PROVEFIX_SIGNED, \
    default: __builtin_classify_type(value) == 5 ? PROVEFIX_POINTER : __builtin_classify_type(value) <= 4 ? PROVEFIX_UNSIGNED : PROVEFIX_OTHER)
#define PROVEFIX_VALUE(name, ...) __extension__({ \
    __auto_type provefix_value = (__VA_ARGS__); \
    provefix_note(name, PROVEFIX_KIND(provefix_value), &provefix_value, sizeof provefix_value); \
    provefix_value; })
#define PROVEFIX_UNUSED(name, ...) ((void)PROVEFIX_VALUE(name, __builtin_choose_expr( \
    __builtin_types_compatible_p(__typeof__(__VA_ARGS__), void), ((__VA_ARGS__), (struct provefix_nothing){0}), (__VA_ARGS__))))

#endif
