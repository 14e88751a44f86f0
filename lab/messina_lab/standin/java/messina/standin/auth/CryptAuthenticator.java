package messina.standin.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetAddress;
import org.apache.cassandra.auth.AuthenticatedUser;
import org.apache.cassandra.auth.PasswordAuthenticator;
import org.apache.cassandra.cql3.QueryProcessor;
import org.apache.cassandra.cql3.UntypedResultSet;
import org.apache.cassandra.db.ConsistencyLevel;
import org.apache.cassandra.exceptions.AuthenticationException;

/** SASL PLAIN against crypt hashes. Nothing is cached, so a new password works at once. */
public final class CryptAuthenticator extends PasswordAuthenticator {
    @Override
    public SaslNegotiator newSaslNegotiator(InetAddress client) {
        return new SaslNegotiator() {
            private String[] fields;

            @Override
            public byte[] evaluateResponse(byte[] response) {
                fields = new String(response, UTF_8).split("\0", -1);
                return null;
            }

            @Override
            public boolean isComplete() {
                return fields != null;
            }

            @Override
            public AuthenticatedUser getAuthenticatedUser() {
                if (fields.length != 3 || fields[1].isEmpty() || !knows(fields[1], fields[2])) {
                    throw new AuthenticationException("Username and/or password are incorrect");
                }
                return new AuthenticatedUser(fields[1]);
            }
        };
    }

    private static boolean knows(String role, String password) {
        UntypedResultSet rows = QueryProcessor.execute(
                "SELECT salted_hash FROM system_auth.roles WHERE role = ?", ConsistencyLevel.ONE, role);
        return !rows.isEmpty()
                && rows.one().has("salted_hash")
                && Passwords.matches(password, rows.one().getString("salted_hash"));
    }
}
