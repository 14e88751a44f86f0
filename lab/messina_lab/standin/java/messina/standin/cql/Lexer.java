package messina.standin.cql;

import java.util.ArrayList;
import java.util.List;
import messina.standin.cql.Token.Kind;
import org.apache.cassandra.exceptions.SyntaxException;

/** Cuts CQL into tokens, leaving out comments and white space. */
final class Lexer {
    private final String text;
    private final List<Token> tokens = new ArrayList<>();
    private int position;

    private Lexer(String text) {
        this.text = text;
    }

    static List<Token> tokenize(String text) {
        Lexer lexer = new Lexer(text);
        while (lexer.position < text.length()) {
            lexer.step();
        }
        return lexer.tokens;
    }

    private void step() {
        char next = text.charAt(position);
        if (Character.isWhitespace(next)) {
            position++;
        } else if (text.startsWith("--", position) || text.startsWith("//", position)) {
            int newline = text.indexOf('\n', position);
            position = newline < 0 ? text.length() : newline;
        } else if (text.startsWith("/*", position)) {
            position = closing("*/", position + 2) + 2;
        } else if (text.startsWith("$$", position)) {
            int close = closing("$$", position + 2);
            emit(Kind.STRING, text.substring(position + 2, close), close + 2);
        } else if (next == '\'' || next == '"') {
            quoted(next == '"' ? Kind.QUOTED_NAME : Kind.STRING, String.valueOf(next));
        } else if (isWordPart(next)) {
            int end = position;
            while (end < text.length() && isWordPart(text.charAt(end))) {
                end++;
            }
            emit(Kind.WORD, text.substring(position, end), end);
        } else {
            emit(Kind.SYMBOL, String.valueOf(next), position + 1);
        }
    }

    private void quoted(Kind kind, String quote) {
        int close = closing(quote, position + 1);
        while (text.startsWith(quote, close + 1)) {
            close = closing(quote, close + 2);
        }
        emit(kind, text.substring(position + 1, close).replace(quote + quote, quote), close + 1);
    }

    private int closing(String delimiter, int from) {
        int found = text.indexOf(delimiter, from);
        if (found < 0) {
            throw new SyntaxException("missing " + delimiter + " for what opens at character " + position);
        }
        return found;
    }

    private void emit(Kind kind, String value, int end) {
        tokens.add(new Token(kind, value, position, end));
        position = end;
    }

    private static boolean isWordPart(char character) {
        return Character.isLetterOrDigit(character) || character == '_';
    }
}
