package messina.standin.cql;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A statement's tokens, and the edits that turn it into one that Cassandra understands. */
final class Source {
    private record Edit(int end, String replacement) {}

    private final String text;
    private final List<Token> tokens;
    private final Map<Integer, Edit> edits = new TreeMap<>();

    Source(String text) {
        this.text = text;
        tokens = Lexer.tokenize(text);
        while (at(size() - 1).is(";")) {
            tokens.remove(size() - 1);
        }
    }

    int size() {
        return tokens.size();
    }

    /** The token at an index; outside the statement, one that matches nothing. */
    Token at(int index) {
        return index >= 0 && index < tokens.size()
                ? tokens.get(index)
                : new Token(Token.Kind.END, "", text.length(), text.length());
    }

    boolean has(int index, String... keywords) {
        for (int i = 0; i < keywords.length; i++) {
            if (!at(index + i).is(keywords[i])) {
                return false;
            }
        }
        return true;
    }

    /** The index of the next keyword outside any brackets, or {@link #size()}. */
    int find(String keyword, int from) {
        int depth = 0;
        for (int i = from; i < size(); i++) {
            Token token = at(i);
            if (depth == 0 && token.is(keyword)) {
                return i;
            } else if (token.is("(") || token.is("{") || token.is("[")) {
                depth++;
            } else if (token.is(")") || token.is("}") || token.is("]")) {
                depth--;
            }
        }
        return size();
    }

    /** The text of the tokens from one index up to, but not including, another. */
    String text(int from, int to) {
        return from < to ? text.substring(at(from).start(), at(to - 1).end()) : "";
    }

    void replace(int from, int to, String replacement) {
        edits.put(at(from).start(), new Edit(at(to - 1).end(), replacement));
    }

    String edited() {
        StringBuilder result = new StringBuilder();
        int copied = 0;
        for (var edit : edits.entrySet()) {
            result.append(text, copied, edit.getKey()).append(edit.getValue().replacement());
            copied = edit.getValue().end();
        }
        return result.append(text, copied, text.length()).toString();
    }
}
