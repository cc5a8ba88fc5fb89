#include <vector>

namespace {
template <typename T> struct Stack {
    std::vector<T> items;
    const T &operator[](unsigned long depth) const { return *(items.data() + depth); }
    template <typename U> unsigned long peek(U depth) const { return (*this)[depth]; }
};
}

int main(int count, char **) {
    Stack<unsigned char> stack{{1}};
    return stack.peek(count);
}
