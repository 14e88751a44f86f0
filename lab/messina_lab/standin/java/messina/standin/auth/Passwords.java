package messina.standin.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.UUID;
import org.apache.commons.codec.digest.Crypt;

/** Password hashes in crypt(3) form, as ScyllaDB keeps them. */
public final class Passwords {
    /** Cassandra refuses hashes other than bcrypt, so ours pass through it as marked passwords. */
    private static final String HASHED = UUID.randomUUID() + ":";

    private Passwords() {}

    public static String markAsHashed(String hash) {
        return HASHED + hash;
    }

    /** A salted SHA-512 hash of the password, or the hash that it was marked to carry. */
    static String hash(String password) {
        return password.startsWith(HASHED) ? password.substring(HASHED.length()) : Crypt.crypt(password);
    }

    static boolean matches(String password, String hash) {
        try {
            return MessageDigest.isEqual(Crypt.crypt(password, hash).getBytes(UTF_8), hash.getBytes(UTF_8));
        } catch (IllegalArgumentException notACryptHash) {
            return false;
        }
    }
}
