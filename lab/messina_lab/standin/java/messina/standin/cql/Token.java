package messina.standin.cql;

import java.util.Locale;

/** One lexical unit of a statement. The value of a quoted one is its content, unescaped. */
record Token(Kind kind, String value, int start, int end) {
    enum Kind { WORD, QUOTED_NAME, STRING, SYMBOL, END }

    /** Whether this is the given keyword or symbol. Quoted text never is. */
    boolean is(String keyword) {
        return (kind == Kind.WORD || kind == Kind.SYMBOL) && value.equalsIgnoreCase(keyword);
    }

    boolean isName() {
        return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
    }

    /** The identifier that this spells. */
    String name() {
        return kind == Kind.WORD ? value.toLowerCase(Locale.ROOT) : value;
    }
}
