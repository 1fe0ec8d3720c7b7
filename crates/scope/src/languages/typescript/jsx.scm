; What JSX adds to typescript.scm.

; An element has one type, whatever is in it.
[(jsx_element) (jsx_self_closing_element)] @sealed
